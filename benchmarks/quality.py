"""python -m benchmarks.quality [--eval DIR] [--model DIR]: how good the proposals, search and summaries are.

DIR may hold `pairs.jsonl` and `locomo/`. The project's own pairs are always scored.
"""

import argparse
import json
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from statistics import mean
from typing import Any

import memgui
from memgui import meaning
from memgui.model import CLI_USER
from memgui.proposals.dream import dream
from memgui.store.opening import open_store

OWN_PAIRS = Path(__file__).parent / "pairs"


def lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@contextmanager
def store_of(
    records: list[dict[str, Any]], model: Path | None, *, words_only: bool = False
) -> Iterator[memgui.Memory]:
    with tempfile.TemporaryDirectory() as folder, open_store(Path(folder, "memory.db"), CLI_USER) as store:
        (source := Path(folder, "records.jsonl")).write_text(
            "".join(json.dumps(one) + "\n" for one in records)
        )
        (memory := memgui.Memory(store)).import_files(source)
        if not words_only:
            meaning.index(store, model)
        yield memory


def score_pairs(path: Path, model: Path | None, *, words_only: bool = False) -> dict[str, float]:
    """A proposal is right if its records are exactly one pair with that label."""
    pairs = lines(path)
    records = [
        {"text": pair[side], "metadata": {"pair": index}} for index, pair in enumerate(pairs) for side in "ab"
    ]
    made, right, reached = Counter[str](), Counter[str](), set()
    with store_of(records, model, words_only=words_only) as memory:
        for proposal in memory.consolidate():
            indexes = [memory.show(one).metadata["pair"] for one in proposal.record_ids]
            made[proposal.kind] += 1
            if len(indexes) == 2 and indexes[0] == indexes[1]:
                right[proposal.kind] += pairs[indexes[0]]["label"] == proposal.kind
                reached.add(indexes[0])
    labels, seen = (
        Counter(pair["label"] for pair in pairs),
        Counter(pairs[index]["label"] for index in reached),
    )
    scores = {}
    for kind in ("duplicate", "conflict"):
        scores |= {
            f"{kind} precision": right[kind] / max(1, made[kind]),
            f"{kind} recall": right[kind] / labels[kind],
        }
    scores["true pairs shown"] = (seen["duplicate"] + seen["conflict"]) / (
        labels["duplicate"] + labels["conflict"]
    )
    return scores | {"distinct pairs shown": seen["distinct"] / labels["distinct"]}


def score_search(turns: Path, model: Path | None, *, words_only: bool = False) -> list[float]:
    """For each question, the share of its evidence in the top ten."""
    with store_of(lines(turns), model, words_only=words_only) as memory:
        found = ((set(one["evidence"]), memory.search(one["question"])) for one in questions(turns))
        return [
            len(evidence & {hit.metadata["turn"] for hit in hits}) / len(evidence) for evidence, hits in found
        ]


def questions(turns: Path) -> list[Any]:
    return [
        one for one in lines(turns.with_name(turns.name.replace("turns", "questions"))) if one["evidence"]
    ]


def long_words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{4,}", text.lower()))


def score_dream(path: Path) -> tuple[list[float], float]:
    """For each question, the share of its answer's words that the summaries keep; and their length."""
    turns = {turn["metadata"]["turn"]: turn for turn in lines(path)}
    with store_of([turn | {"type": "journal"} for turn in turns.values()], None, words_only=True) as memory:
        dream(memory._store, approve=True)
        summaries = defaultdict(str)
        for record in memory.list(kind="summary"):
            summaries[record.session_id] += record.text
    scores = []
    for question in questions(path):
        evidence = [turns[one] for one in question["evidence"] if one in turns]
        if wanted := long_words(str(question["answer"])) & long_words(
            " ".join(turn["text"] for turn in evidence)
        ):
            kept = long_words(" ".join(summaries[turn["session_id"]] for turn in evidence))
            scores.append(len(wanted & kept) / len(wanted))
    return scores, sum(map(len, summaries.values())) / sum(len(turn["text"]) for turn in turns.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--eval", type=Path)
    parser.add_argument("--model", type=Path)
    given = parser.parse_args()
    for path in [*([given.eval / "pairs.jsonl"] if given.eval else []), *sorted(OWN_PAIRS.glob("*.jsonl"))]:
        for words_only in (False, True):
            scores = score_pairs(path, given.model, words_only=words_only)
            print(
                f"{path.name}{', words only' * words_only}:",
                ", ".join(f"{name} {value:.2f}" for name, value in scores.items()),
            )
    if conversations := sorted(given.eval.glob("locomo/*.turns.jsonl")) if given.eval else []:
        for words_only in (False, True):
            each = [score_search(one, given.model, words_only=words_only) for one in conversations]
            print(
                f"recall@10{', words only' * words_only}: {mean(chain(*each)):.3f}",
                [round(mean(one), 3) for one in each],
            )
        each, lengths = zip(*map(score_dream, conversations), strict=True)
        print(
            f"summaries: {mean(chain(*each)):.3f} at {max(lengths):.1%} of the length",
            [round(mean(one), 3) for one in each],
        )


if __name__ == "__main__":
    main()
