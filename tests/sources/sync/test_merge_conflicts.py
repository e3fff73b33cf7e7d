"""A file in the middle of a git merge."""

import shutil
import subprocess

import pytest

from memgui import doctor
from tests.support import files_holding, texts, write

START, BASE, MIDDLE, END = (sign * 7 for sign in "<|=>")
BEFORE = "# Shop\n\n- Tests need Redis.\n- Staging is on port 5433.\n"
SIDES = "- Staging is on port 7000.\n", "- Staging is on port 6000.\n"
CONFLICTS = [
    f"{START} HEAD\n{SIDES[0]}{MIDDLE}\n{SIDES[1]}{END} feature\n",
    f"{START} HEAD\n{SIDES[0]}{BASE} 1a2b3c4\n- Staging is on port 5433.\n{MIDDLE}\n{SIDES[1]}{END} feature\n",
    f"{START}<<< ours\r\n{SIDES[0]}{MIDDLE}===\r\n{SIDES[1]}{END}>>> theirs\r\n",
    f"{START} HEAD\n{SIDES[0]}{SIDES[1]}",
]


def with_conflict(conflict):
    return BEFORE.replace("- Staging is on port 5433.\n", conflict)


@pytest.mark.parametrize("conflict", CONFLICTS)
@pytest.mark.parametrize("in_folder", [False, True])
def test_a_linked_file_waits_until_it_is_resolved(memory, tmp_path, conflict, in_folder):
    file, sources = write(tmp_path / "memory/notes.md", BEFORE), memory.sources()
    sources.add(file.parent if in_folder else file)
    redis, staging = sorted(memory.list(), key=lambda record: record.source.line)
    file.write_bytes(unresolved := with_conflict(conflict).encode())
    (standing,) = sources.sync()
    assert (standing.state, standing.merge_conflicts, standing.remarks) == (
        "merge conflict",
        {str(file): 4},
        [],
    )
    assert standing.trouble == "notes.md has a merge conflict at line 4, and waits until you resolve it."
    assert {record.id: record.revision for record in memory.list(state="all")} == {redis.id: 1, staging.id: 1}
    memory.archive(redis.id)
    for overwrite in (False, True):
        (draft,) = sources.write_back(overwrite=overwrite)
        assert ("line 4" in draft.stuck[0].reason, file.read_bytes()) == (True, unresolved)
    write(file, with_conflict(SIDES[1]))
    sources.write_back()
    assert (sources.list()[0].state, file.read_text()) == ("in step", f"# Shop\n\n{SIDES[1]}")
    assert memory.show(staging.id).text == "Staging is on port 6000."


@pytest.mark.parametrize("conflict", CONFLICTS)
def test_a_first_link_reads_both_sides(memory, store, tmp_path, conflict):
    memory.sources().add(
        file := write(tmp_path / "CLAUDE.md", with_conflict(conflict) + "\nDeploy on Tuesdays.\n")
    )
    assert {(record.topic, record.text) for record in memory.list()} == {
        ("Shop", text)
        for text in (
            "Tests need Redis.",
            "Staging is on port 7000.",
            "Staging is on port 6000.",
            "Deploy on Tuesdays.",
        )
    }
    assert memory.sources().list()[0].merge_conflicts == {str(file): 4}
    assert "merge conflict at line 4" in str(doctor.examine(store))
    write(file, with_conflict(SIDES[0]))
    assert (memory.sources().sync()[0].state, len(memory.list())) == ("in step", 2)


def test_an_import_takes_both_sides_at_first_and_waits_later(memory, tmp_path):
    for name, first, count in (("a.md", with_conflict(CONFLICTS[1]), 3), ("b.md", BEFORE, 2)):
        file = write(tmp_path / name, first)
        assert memory.import_files(file).imported == count
        before = memory.list(state="all")
        again = memory.import_files(write(file, "\n" + with_conflict(CONFLICTS[0])), strategy="replace")
        assert (f"{name}, line 5" in str(again), memory.list(state="all")) == (True, before)


def test_a_conflict_in_an_index_reaches_no_topic_file(memory, store, tmp_path):
    write(tmp_path / "memory/db.md", "---\nname: db\ntype: project\n---\nPostgres.\n")
    memory.sources().add(index := write(tmp_path / "memory/MEMORY.md", "- [DB](db.md) — old\n"))
    write(index, f"{START} HEAD\n- [DB](db.md) — ours\n{MIDDLE}\n- [DB](db.md) — theirs\n{END} feature\n")
    (record,) = memory.list()
    memory.archive(record.id)
    assert (len(memory.sources().write_back()[0].stuck), index.with_name("db.md").exists()) == (1, True)
    assert files_holding(store.path.parent, "theirs") == []


@pytest.mark.parametrize(
    "text",
    [f"Resolve this:\n```\n{CONFLICTS[0]}```\n", f"Title\n{MIDDLE}\nText.\n", f"{END}>>> LOOK <<<{START}\n"],
)
def test_what_only_looks_like_a_conflict(memory, tmp_path, text):
    memory.sources().add(write(tmp_path / "notes.md", text))
    assert (memory.sources().list()[0].state, texts(memory.list())[0] in text) == ("in step", True)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_tells_a_conflict_in_a_code_fence_from_an_example(memory, tmp_path):
    file = tmp_path / "shop/CLAUDE.md"

    def git(*arguments):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        subprocess.run(["git", *identity, *arguments], cwd=file.parent, capture_output=True, check=False)

    def commit(command, *before):
        write(file, f"An example:\n```\n{CONFLICTS[0]}```\n\nTest with:\n```\n{command}\n```\n")
        for arguments in (before, ("add", "."), ("commit", "-m", command)):
            git(*arguments)

    commit("make", "init", "-b", "main")
    commit("just", "checkout", "-b", "feature")
    git("checkout", "main")
    commit("task", "status")
    memory.sources().add(file)
    git("merge", "feature")
    (standing,) = memory.sources().sync()
    assert standing.merge_conflicts == {str(file): 12}
    assert "Test with:\n```\ntask\n```" in texts(memory.list())
    git("checkout", "--theirs", ".")
    assert memory.sources().sync()[0].state == "in step"
