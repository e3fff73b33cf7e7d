import json
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from memgui.backup import container
from memgui.cli import root
from memgui.memories import editing
from tests.support import ROOT, write, write_jsonl


@pytest.fixture
def run(path):
    def invoke(*arguments, status=0, **options):
        result = CliRunner().invoke(
            root, ["--store", str(path), *map(str, arguments)], catch_exceptions=False, **options
        )
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def data(run):
    return lambda *arguments, **options: json.loads(run(*arguments, "--json", **options).stdout)


def test_the_main_job(run, data, tmp_path):
    file = write(
        tmp_path / "shop" / "MEMORY.md",
        "## Tests\n- Tests need Redis\n- tests need Redis.\n- Port is 5432\n- Port is 5433\n",
    )
    assert (
        data("import", file).items() >= {"imported": 4, "updated": 0, "unchanged": 0, "skipped": []}.items()
    )
    assert data("search", "redis", "--namespace", "shop", "--limit", 1)["total"] == 2
    conflict, proposal = sorted(data("consolidate")["proposals"], key=lambda one: one["kind"])
    assert (conflict["kind"], conflict["keep"]) == ("conflict", None)
    run("reject", conflict["id"])
    assert proposal.keys() >= {"id", "kind", "confidence", "reason", "record_ids", "keep", "text"}
    assert proposal["id"][-8:] in run("proposals").stdout
    assert "Merged 2 memories" in run("approve", proposal["id"][-8:]).stdout
    assert [data("list", "--state", state)["total"] for state in ("active", "archived", "all")] == [3, 1, 4]
    run("undo")
    assert data("stats").items() >= {"records": 4, "journal_entries": 0, "proposals": 1}.items()
    run("redo")

    secret = write(tmp_path / "passphrase", "\ufeffopen sesame\r\n")
    backup = data("backup", "--to", tmp_path / "backups", "--passphrase-file", secret)["path"]
    assert [one["path"] for one in data("backups")["backups"]] == [backup]
    environment = {"MEMGUI_PASSPHRASE": "open sesame"}
    assert "is whole: 3 memories" in run("verify", backup, env=environment).stdout
    assert "--confirm" in run("restore", backup, env=environment, status=1).stderr
    run("restore", backup, "--store", tmp_path / "new.db", env=environment)
    assert data("list", "--store", tmp_path / "new.db")["total"] == 3


def test_the_life_of_a_memory(run, data, tmp_path):
    subject = "--topic", "db", "--field", "port"
    record = data("add", "5432", *subject, "--tag", "a,b", "--metadata", '{"k": 1}', "--session", "s")
    assert (record["origin"], record["tags"], record["metadata"], record["created_at"][-1]) == (
        "user",
        ["a", "b"],
        {"k": 1},
        "Z",
    )
    name = record["id"][-8:]
    assert (
        data("edit", name, "--text", "-", "--tags", "", input="5433\n").items()
        >= {"text": "5433", "tags": []}.items()
    )
    assert (run("get", *subject).stdout, data("get", *subject, "--as-of", 1)["text"]) == ("5433\n", "5432")
    assert "[-5432-]{+5433+}" in run("history", name).stdout
    assert data("revert", name, 1)["text"] == "5432"
    assert data("recall", "5432")["records"][0]["recall_count"] == 1
    run("still-true", name)
    assert data("hold", name, "--reason", "audit")["legal_hold"]
    assert "legal hold" in run("archive", name, status=1).stderr
    run("hold", name, "--release")
    assert data("retention", name, "session")["retention"] == "session"
    run("end-session", "s")
    run("get", *subject, status=1)
    assert data("unarchive", name)["state"] == "active"

    other = data("add", "other", "--attach", write(tmp_path / "a.txt", "bytes"))["id"]
    run("attachment", other, "a.txt", "--output", tmp_path / "b.txt")
    assert (tmp_path / "b.txt").read_text() == "bytes"
    assert data("detach", other, "a.txt")["attachments"] == []
    assert data("link", other, name)["links"] == [{"type": "related", "target": record["id"]}]
    assert "Nothing was erased" in run("forget", name).stdout
    assert [data("forget", name, *confirm)["records_deleted"] for confirm in ((), ("--confirm",))] == [0, 1]
    assert data("compact")["records_unlinked"] == 1
    assert "(forgotten)" in run("history").stdout


def test_settings_and_jobs(run, data):
    assert (
        data("mode", "human", "--layer", "episodic")["modes"]["episodic"]
        == data("config")["mode.episodic"]
        == "human"
    )
    assert data("config", "decay.grace_days", "10") == {"decay.grace_days": 10}
    assert data("tick", "--tick-duration-seconds", 3600) == {"expired": 0, "faded": 0}
    assert "Ran just now" in run("jobs", "--run").stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ("show", "beef"),
        ("undo",),
        ("add", " "),
        ("import", "no.md"),
        ("backup",),
        ("list", "--as-of", "soon"),
        ("forget", "--confirm"),
        ("config", "x"),
        ("add", "x", "--attach", "no.png"),
    ],
)
def test_a_refusal_is_one_line_and_status_one(run, arguments):
    result = run(*arguments, "--json", status=1)
    assert (result.stdout, len(result.stderr.splitlines())) == ("", 1)


@pytest.mark.parametrize(
    "arguments",
    [("nonsense",), ("add",), ("retention", "a", "never"), ("backup", "--passphrase", "x"), ("edit", "a")],
)
def test_bad_usage_is_status_two(run, arguments):
    assert "Usage" in run(*arguments, status=2).stderr


def test_sealed_entries_are_hidden(run, tmp_path):
    run(
        "import",
        write_jsonl(tmp_path / "j.jsonl", [{"type": "journal", "text": "qzjx", "visibility": "sealed"}]),
    )
    assert ["qzjx" in run("journal", *reveal).stdout for reveal in ((), ("--reveal",))] == [False, True]


def test_looking_reads_linked_files_first(run, data, tmp_path):
    run("sources", "add", file := write(tmp_path / "shop" / "MEMORY.md", "- Tests need Redis\n"))
    write(file, "- Tests need Redis\n- Staging listens on port 5433\n")
    assert data("search", "staging")["total"] == 1


def test_a_bug_says_where_it_happened_and_quotes_no_memory(run, monkeypatch):
    monkeypatch.setattr(editing, "remember", lambda store, values, files: int(values["text"]))
    said = run("add", "qzjx", status=1).stderr
    assert ("ValueError" in said, "writing.py" in said, "qzjx" in said) == (True, True, False)


def loaded_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "memgui", *map(str, arguments)]
    imports = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT).stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in imports.splitlines()}


def test_commands_load_only_what_they_need(path):
    assert not loaded_by("--help") & {"sqlalchemy", "PySide6", "rich", "msgspec"}
    assert not loaded_by("search", "x", "--store", path) & {"PySide6", "numpy", "cryptography", "markdown_it"}


def test_a_real_first_backup_uses_the_full_argon2_cost(path, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMGUI_PASSPHRASE", "open sesame")
    assert "PySide6" not in loaded_by("backup", "--to", tmp_path / "backups", "--store", path)
    with next((tmp_path / "backups").iterdir()).open("rb") as file:
        argon = container.read_header(file)[0].derivation
    assert (argon.memory_kib, argon.passes, argon.lanes) == (256 * 1024, 3, 4)


def test_the_help_lists_each_command_once_under_its_job():
    shown = CliRunner().invoke(root, ["--help"]).output
    assert sorted(re.findall(r"^  ([a-z][a-z-]+)  ", shown, re.MULTILINE)) == sorted(root.commands)
    assert (
        shown.index("Every day:")
        < shown.index("  search")
        < shown.index("Backups:")
        < shown.index("  restore")
    )
