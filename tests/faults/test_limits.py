"""Files past a limit, and small ones that expand: each ends in plain words, under a cap on memory and work."""

import gzip
import json
import subprocess
import sys

import pytest

from tests.support import ROOT, THOROUGH, fresh_store, sql, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")

WORKER = """
import json, pathlib, resource, sys, memgui, memgui.transfer.importing
from memgui.errors import MemguiError
used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (150 << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
with memgui.open(sys.argv[1]) as memory:
    for path in sys.argv[2:]:
        try:
            result = memory.import_files(path, dry_run=True)
            print(json.dumps(result.skipped[0].reason if result.skipped else result.message))
        except MemguiError as refusal:
            print(json.dumps(str(refusal)))
"""
MIB, MANY = 1 << 20, 100_000
TEXT, DEPTH, LINE = "limit of 1 MiB", "limit of 100 levels of nesting", "limit of 16 MiB for a line"
AUDIT = '{"type":"audit","generated_at":"2026-01-01T00:00:00Z","since":null,"until":null,"scope":null,"namespace":null}\n'
ARCHIVE = '{"version":"1.0","timestamp":"2026-01-01T00:00:00Z","record_count":1}\n'
ENTITY = '{"type":"entity","name":"a","entityType":"b","observations":'
TURN = '{"type":"user","sessionId":"s","message":{"content":"Hello"}}\n'
REVIEW = "# Memory review — default (user scope)\n"
ALIASES = ", ".join(f'"{n}":&-{n} [{f"*-{n - 1}, " * 3 if n else "x"}]' for n in range(40))


def padded(start, mib):
    """Text, then a hole that takes no room on disk."""

    def make(path):
        with path.open("wb") as stream:
            stream.write(start.encode().ljust(5 * MIB, b"A"))
            stream.truncate(mib * MIB)

    return make


def database(*statements):
    return lambda path: [sql(path, one) for one in statements]


CASES = {
    "text.jsonl": (json.dumps({"text": "a" * (MIB + 1)}), TEXT),
    "text.csv": ("text,topic\n" + "a" * (MIB + 1), TEXT),
    "text.md": ("a" * (MIB + 1), TEXT),
    "text-review.md": (REVIEW + "- " + "a" * (MIB + 1), TEXT),
    "text-graph.jsonl": (ENTITY + json.dumps(["a" * (MIB + 1)]) + "}", TEXT),
    "attachment.jsonl": (padded('{"text":"a","attachments":[{"name":"a","data":"', 300), "100 MiB for an attachment"),
    "large.md": (padded("", 51), "limit of 50 MiB"),
    "large-review.md": (padded(REVIEW, 51), "limit of 50 MiB"),
    "large-graph.jsonl": (padded(ENTITY, 51), "limit of 50 MiB"),
    "large.cma": (padded(ARCHIVE, 513), "limit of 512 MiB"),
    "endless.jsonl": (padded('{"text":"', 4000), LINE),
    "endless.csv": (padded("text,topic\n", 4000), LINE),
    "endless.cma": (padded(ARCHIVE, 500), LINE),
    "endless-audit.jsonl": (padded(AUDIT, 4000), LINE),
    "endless-transcript.jsonl": (padded(TURN, 170), LINE),
    "deep.jsonl": ('{"text":"a","metadata":' + '{"a":' * 101 + "1" + "}" * 102, DEPTH),
    "deeper.jsonl": ('{"text":"a","metadata":' + '{"a":' * MANY, DEPTH),
    "deep.csv": ("text,metadata\na," + "[" * MANY, DEPTH),
    "deep-audit.jsonl": (AUDIT + "[" * MANY, DEPTH),
    "deep-graph.jsonl": (ENTITY + "[" * MANY, DEPTH),
    "deep-transcript.jsonl": (TURN + "[" * MANY + "\n", DEPTH),
    "deep-yaml.md": (f"---\na: {'[' * 101}{']' * 101}\n---\nText", DEPTH),
    "deep-quote.md": (">" * MANY, DEPTH),
    "deep-list.md": ("".join(f"{'  ' * n}- a\n" for n in range(101)), DEPTH),
    "compressed.jsonl": (lambda path: path.write_bytes(gzip.compress(bytes(MIB)) * 1000), "compressed"),
    "aliases.md": (f"---\na: {{{ALIASES}}}\n---\nText", "1 new memory"),
    "cells.md": (("|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "x\n" * 250 + "\n") * 30, "30 new memories"),
    "repeated.md": (f"---\na: {'x' * 60_000}\n---\n" + "- Item.\n" * 3000, "3,000 new memories"),
    "computed.db": (
        database(
            "CREATE TABLE memories AS SELECT 1 id, 1 created_at, 'a' content",
            "ALTER TABLE memories ADD big AS (printf('%.*c', 900000000, content))",
        ),
        "1 new memory",
    ),
    "defaults.db": (
        database(
            "CREATE TABLE memories AS WITH n(id) AS (SELECT 1 UNION SELECT id + 1 FROM n LIMIT 5000) SELECT id FROM n",
            f"ALTER TABLE memories ADD content DEFAULT '{'x' * 500_000}'",
        ),
        "limit of 10 times its size",
    ),
    "signs/CLAUDE.md": ("- " + "!" * 5 * MANY, "1 new memory"),
    "links/MEMORY.md": ("- " + "[a](" * MANY, "1 new memory"),
    "spaces-review.md": (REVIEW + "- a" + " " * 5 * MANY + "b", "1 new memory"),
    "tags-transcript.jsonl": (TURN.replace("Hello", "Hi") + TURN.replace("Hello", "<bash-x>" * MANY), "2 new journal entries"),
}  # fmt: skip


def test_each_limit_is_named_and_nothing_small_takes_much(path, tmp_path):
    for name, (content, _) in CASES.items():
        (file := tmp_path / name).parent.mkdir(exist_ok=True)
        content(file) if callable(content) else file.write_text(content, encoding="utf-8")
    command = [sys.executable, "-c", WORKER, path, *(tmp_path / name for name in CASES)]
    answers = map(json.loads, subprocess.check_output(command, text=True, cwd=ROOT).splitlines())
    wrong = {name: said for name, said in zip(CASES, answers, strict=True) if CASES[name][1] not in said}
    assert wrong == {}


@pytest.mark.skipif(not THOROUGH, reason="writes 700 MB")
@pytest.mark.parametrize("form", ["jsonl", "cma", "audit"])
def test_the_largest_attachment_still_comes_back(memory, tmp_path, form):
    (attached := tmp_path / "a.bin").write_bytes(bytes(100 * MIB))
    record = memory.remember("With a file", attachments=[attached])
    with fresh_store() as (_, other):
        other.import_files(memory.export(tmp_path / "out", form).path)
        assert other.show(record.id).attachments == record.attachments


def test_a_source_past_a_limit_is_offline_and_holds_up_nothing(memory, tmp_path):
    memory.sources().add(file := write(tmp_path / "CLAUDE.md", "- Tea is at four.\n"))
    write(file, CASES["deep-list.md"][0])
    assert DEPTH in memory.sources().sync()[0].problem
    assert memory.export(tmp_path / "out", "jsonl").record_count == 1
