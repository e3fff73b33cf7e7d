"""Damaged copies of every format: a clear refusal or a sound result, and never another exception."""

import hashlib
import json
import random

import pytest

from memgui.errors import InvalidInputError, MemguiError, PassphraseError
from memgui.formats.agents import FORMATS
from memgui.transfer import exporting
from tests.faults import readable
from tests.support import THOROUGH, fresh_store, sql, texts, write_jsonl

SPLICES = [b"\0", b"\xff\xfe", b'"', b"{", b"[" * 200, b"null", b"-1", b"1e999", b"9" * 30, b"\\ud800", b"\r"]
SPLICES += [b"\n---\n", b"<!--", b",", b"true", b"0000-00-00", b"[]", b"{}", b'""', b"\n", b"\n" + b">" * 200]
SPLICES += [b"\n```\n", b"\n- ", b"\n# ", b": ", b"\t", "\n§\n".encode(), b'"\\U99999999"', b"\x1b"]
VALUES = [None, True, 0, -1, 2, 1.5, 1e300, 2**63, 10**40, "", " ", "x", "\0", "\ud800", "x" * 5000]
VALUES += [[], [[]], ["x"], [{}], {}, {"x": 1}, "1970-01-01T00:00:00+14:00", "9999-12-31T23:59:59-14:00"]
VALUES += ["2026-13-45T25:61:61Z", "00000000-0000-7000-8000-000000000000", "forget", "secret"]
CELLS = ["NULL", "0", "-1", "1.5", "9e999", "9223372036854775807", "''", "'x'", "'[1]'", "'{}'", "x'ff00'"]
CELLS += ["char(0)", "'9999-12-31'", "'2000-01-01'", "printf('%.*c', 5000, '[')", "CAST(x'ff' AS TEXT)"]
AGENTS = [*readable.TEXTS, *readable.DATABASES]
ROUNDS = 300 if THOROUGH else 8


def mutated(data, dice):
    for _ in range(dice.randint(1, 3)):
        at, length = dice.randrange(len(data) + 1), dice.choice([0, 0, 1, 1, 4, 30, len(data)])
        replacement = dice.choice([*SPLICES, b"", dice.randbytes(1), data[dice.randint(0, at) : at]])
        data = data[:at] + replacement + data[at + length :]
    return data


def with_another_value(data, dice):
    """Still JSON, and with the right checksum, so that the damage gets past the first check."""
    lines = [json.loads(line) for line in data.splitlines()]
    places, waiting = [], [lines]
    while waiting:
        inside = waiting.pop()
        for key in inside if isinstance(inside, dict) else range(min(len(inside), 9)):
            places.append((inside, key))
            waiting += [inside[key]] * isinstance(inside[key], dict | list)
    inside, key = dice.choice(places)
    if dice.random() < 0.2:
        del inside[key]
    else:
        inside[key] = dice.choice(VALUES)
    written = [json.dumps(line).encode() + b"\n" for line in lines]
    if b'{"checksum"' in data:
        written[-1] = b'{"checksum":"%b"}' % hashlib.sha256(b"".join(written[1:-1])).hexdigest().encode()
    return b"".join(written)


def damage(file, form, whole, dice):
    file.write_bytes(whole)
    if form in readable.DATABASES and dice.random() < 0.8:
        table = dice.choice(list(readable.DATABASES[form]))
        column = dice.choice(sql(file, f"PRAGMA table_info({table})"))[1]
        changed = f"UPDATE {table} SET {column} = {dice.choice(CELLS)} WHERE rowid > {dice.randint(0, 1)}"
        sql(file, changed if dice.random() < 0.9 else f"ALTER TABLE {table} RENAME {column} TO other")
    elif form in readable.DATABASES:
        at = dice.choice([at for at, byte in enumerate(whole) if byte])
        file.write_bytes(dice.choice([whole[:at], whole[:at] + dice.randbytes(1) + whole[at + 1 :]]))
    else:
        is_json = whole.startswith((b"{", b"[")) and dice.random() < 0.7
        file.write_bytes((with_another_value if is_json else mutated)(whole, dice))


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    found = {form: (name, text.encode()) for form, (name, text) in readable.TEXTS.items()}
    found |= {form: readable.database(folder / f"{form}.db", one) for form, one in readable.DATABASES.items()}
    return found | readable.exports()


@pytest.fixture
def file(sound, home, form):
    (path := home / sound[form][0]).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(sound[form][1])
    return path


def test_every_agents_format_is_tried():
    assert FORMATS.keys() - {"markdown"} <= set(AGENTS)


def imported(memory, file, **options):
    """None for a refusal, which names the file."""
    try:
        return memory.import_files(file, **options)
    except (InvalidInputError, PassphraseError) as refusal:
        assert file.name in str(refusal)
    return None


@pytest.mark.parametrize("form", [*readable.EXPORTS, *AGENTS])
def test_a_damaged_file_is_refused_or_imported_once(memory, sound, file, form):
    assert imported(memory, file, dry_run=True).skipped == []
    dice = random.Random(form)
    for number in range(2 * ROUNDS):
        damage(file, form, sound[form][1], dice)
        planned = imported(memory, file, dry_run=True)
        if not (planned and planned.imported and (THOROUGH or number % 6 == 0)):
            continue
        with fresh_store() as (store, other):
            done = imported(other, file)
            assert (done.imported, done.skipped) == (planned.imported, planned.skipped)
            assert len(other.list(state="all")) + len(other.journal()) == done.imported
            again = imported(other, file)
            assert (again.imported, again.updated) == (0, 0)
            for name in exporting.FORMATS if THOROUGH and number % 6 == 0 else ():
                other.export(store.path.with_name(name), name, include_raw_journal=name in ("jsonl", "cma"))


@pytest.mark.parametrize("form", ["audit"])
@pytest.mark.parametrize("wrong", [{"before": {"recall_count": 1}}, {"effective_at": "9999-12-31T23:59:59Z"}])
def test_a_preview_finds_what_is_wrong_with_a_history(memory, file, wrong):
    lines = [json.loads(line) for line in file.read_bytes().splitlines()]
    lines[2] |= wrong
    with pytest.raises(InvalidInputError, match="line 3"):
        memory.import_files(write_jsonl(file, lines), dry_run=True)


@pytest.mark.parametrize("form", ["jsonl", "transcripts"])
def test_a_damaged_line_costs_no_other(memory, sound, file, form):
    first, *others = sound[form][1].splitlines(keepends=True)
    dice = random.Random(form)
    for _ in range(ROUNDS):
        line = mutated(first, dice).decode(errors="replace").encode()
        file.write_bytes(b"".join([*others, line]))
        assert memory.import_files(file, dry_run=True).imported >= len(others)


@pytest.mark.parametrize("form", [one for one in AGENTS if one != "claude-export"])
def test_a_damaged_source_is_left_alone_and_followed_again_once_it_is_whole(memory, sound, file, form):
    sources, dice = memory.sources(), random.Random(f"linked {form}")
    sources.add(file)
    before = memory.list()
    for _ in range(ROUNDS // 2):
        damage(file, form, sound[form][1], dice)
        damaged = file.read_bytes()
        sources.sync()
        assert (sources.write_back(), file.read_bytes()) == ([], damaged)
        file.write_bytes(sound[form][1])
        (standing,) = sources.sync()
        assert (standing.problem, len(memory.list())) == (None, len(before)) or form in ("notes", "topic")
        assert set(" ".join(texts(memory.list())).split()) >= set(" ".join(texts(before)).split())
    assert {one.id for one in before} <= {one.id for one in memory.list(state="all")}


def test_a_damaged_backup_is_always_refused(memory, tmp_path):
    memory.remember("kept")
    whole, dice = memory.backup(tmp_path / "backups", "passphrase").read_bytes(), random.Random(1)
    for _ in range(500 if THOROUGH else 25):
        split = dice.choice([200, len(whole)])  # half of the damage goes to the header
        if (damaged := mutated(whole[:split], dice) + whole[split:]) != whole:
            (tmp_path / "damaged").write_bytes(damaged)
            with pytest.raises(MemguiError):
                memory.verify(tmp_path / "damaged", "passphrase")
