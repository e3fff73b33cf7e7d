"""Seeded memories that look like real ones: skewed words, mixed lengths and scripts, years of dates."""

import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path

SYLLABLES = [consonant + vowel for consonant in "bcdfghklmnprstvz" for vowel in "aeiou"]
COMMON = [
    "the",
    "to",
    "is",
    "in",
    "and",
    "for",
    "use",
    "not",
    "test",
    "run",
    "with",
    "before",
    "port",
    "deploy",
]
OTHER_SCRIPTS = [
    "デプロイは金曜日に行わない",
    "北京的服务器需要证书",
    "São Paulo",
    "Größe prüfen",
    "отчёт за месяц",
]
KINDS = ["fact"] * 6 + ["decision", "progress", "procedure", "preference"]


def vocabulary(seed: int) -> list[str]:
    """Words, the commonest first."""
    chance = random.Random(seed)
    made = ("".join(chance.choices(SYLLABLES, k=chance.randint(2, 4))) for _ in range(40_000))
    return list(dict.fromkeys([*COMMON, *made]))


def texts(seed: int, chance: random.Random) -> Iterator[str]:
    words = vocabulary(seed)
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    while True:
        text = chance.choices(words, cum_weights=weights, k=4 + int(chance.lognormvariate(2.7, 0.7)))
        text += [chance.choice(OTHER_SCRIPTS)] * (chance.random() < 0.05)
        yield " ".join(text).capitalize()


def write_records(path: Path, count: int, seed: int) -> Path:
    chance, words, now = random.Random(seed), vocabulary(seed), datetime.now(UTC)
    made = texts(seed, chance)
    record: dict[str, object] = {}
    with path.open("w", encoding="utf-8") as file:
        for _ in range(count):
            if not record or chance.random() > 0.03:  # else a copy of the last one
                record = {
                    "text": next(made),
                    "kind": chance.choice(KINDS),
                    "namespace": f"project-{int(chance.paretovariate(1)) % 12}",
                    "topic": words[100 + chance.randrange(60)],
                }
            created_at = now - timedelta(1100 * chance.random() ** 2)
            line = record | {"created_at": created_at.isoformat(timespec="seconds")}
            if chance.random() < 0.2:
                line |= {
                    "recall_count": chance.randint(1, 6),
                    "last_recalled_at": (now - (now - created_at) * chance.random()).isoformat(),
                }
            file.write(json.dumps(line, ensure_ascii=False) + "\n")
    return path


def queries(seed: int, count: int = 40) -> list[str]:
    """One to three words each, from common to rare."""
    chance, words = random.Random(seed + 1), vocabulary(seed)
    return [
        " ".join(words[int(10 * 300 ** chance.random())] for _ in range(chance.randint(1, 3)))
        for _ in range(count)
    ]
