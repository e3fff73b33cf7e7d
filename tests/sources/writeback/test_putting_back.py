import json
import shutil
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from memgui.cli import root
from memgui.errors import NotFoundError
from memgui.sources.writeback import put_back
from tests.sources.sync.test_following import claude_memory
from tests.sources.writeback.test_write_back import INDEX, RULES, TOPIC, named
from tests.support import posix_only, sql, texts, write

NEWER = RULES.replace("5432", "6000")


def paths(edits):
    return [edit.path for edit in edits]


@pytest.fixture
def restored(memory, store, home):
    """A project as a restore leaves it: paused, and here without its memory folder."""
    file, folder = write(home / "shop/CLAUDE.md", RULES), claude_memory(home, home / "shop")
    memory.sources().add(file.parent)
    sql(store.path, "UPDATE links SET paused = 1")
    shutil.rmtree(folder)
    return file, folder


@pytest.mark.parametrize("left", [None, "", " \n"])
def test_a_wiped_file_is_put_back_once(memory, tmp_path, left):
    memory.sources().add(file := write(tmp_path / "shop/CLAUDE.md", RULES))
    file.unlink() if left is None else write(file, left)
    for written in ([str(file)], [], []):
        (done,) = memory.sources().put_back(file.parent)
        assert (paths(done.files), done.left, file.read_text()) == (written, [], RULES)
    assert (memory.sources().list()[0].state, len(memory.list())) == ("in step", 3)


def test_an_ordinary_change_is_not_taken_back_with_another_sources_wipe(memory, home):
    file, folder = write(home / "shop/CLAUDE.md", RULES), claude_memory(home, home / "shop")
    memory.sources().add(file.parent)
    write(file, shorter := RULES.replace("- Never push to main\n", ""))
    write(folder / "MEMORY.md", "")
    memory.sources().put_back(file.parent)
    assert (file.read_text(), (folder / "MEMORY.md").read_text()) == (shorter, INDEX)


def test_the_alarm_ends_once_the_lost_topic_files_are_back(memory, tmp_path):
    folder, names = tmp_path / "memory", ["tea", "ink", "oak", "fog"]
    write(folder / "MEMORY.md", "".join(f"- [{name}]({name}.md) — on {name}\n" for name in names))
    files = [write(folder / f"{name}.md", f"All about {name}.\n") for name in names]
    memory.sources().add(folder)
    for file in files[1:]:
        file.unlink()
    write(files[0], "Rewritten by the agent.\n")
    (done,) = memory.sources().put_back(folder)
    assert (len(done.files), paths(done.left)) == (3, [str(files[0])])
    assert memory.sources().list()[0].state == "in step"


def test_what_an_agent_wrote_after_a_wipe_is_replaced_only_by_name(memory, tmp_path):
    memory.sources().add(file := write(tmp_path / "shop/CLAUDE.md", RULES))
    for text in ("", "- Tea is at four\n"):
        write(file, text)
        memory.sources().sync()
    (done,) = memory.sources().put_back(file)
    assert (paths(done.left), file.read_text()) == ([str(file)], "- Tea is at four\n")
    assert memory.sources().list()[0].state == "wiped"
    for _ in range(2):
        memory.sources().put_back(file, overwrite=file)
        assert (file.read_text(), memory.sources().list()[0].state) == (RULES, "in step")
    assert "- Tea is at four\n" in [kept.version.content.text for kept in memory.sources().versions(file)]


@pytest.mark.parametrize("newer", [NEWER, "# Rules\n"])
def test_after_a_restore_missing_files_are_made_and_a_newer_one_stays(memory, restored, newer):
    file, folder = restored
    write(file, newer)
    done = memory.sources().put_back(file.parent)
    assert [paths(planned.left) for planned in done] == [[str(file)], []]
    memory.sources().put_back(file.parent)
    assert (file.read_text(), (folder / "port.md").read_text()) == (newer, TOPIC)
    assert {standing.state for standing in memory.sources().list()} == {"in step"}
    memory.sources().put_back(file.parent, overwrite=["CLAUDE.md"])
    assert (file.read_text(), named(memory, "Deploys").state) == (RULES, "active")
    with pytest.raises(NotFoundError, match="none of the linked files"):
        memory.sources().put_back(file.parent, overwrite=["README.md"])


def test_a_trimmed_file_is_overwritten_only_when_it_is_picked(memory, tmp_path):
    rules = [f"- Rule {number} is here.\n" for number in range(12)]
    memory.sources().add(file := write(tmp_path / "shop/CLAUDE.md", "".join(rules)))
    write(file, trimmed := "".join(rules[:2]))
    (done,) = memory.sources().put_back(file)
    assert (paths(done.left), file.read_text()) == ([str(file)], trimmed)
    memory.sources().put_back(file, overwrite=file)
    assert file.read_text() == "".join(rules)


@pytest.mark.parametrize("name", ["CLAUDE.md", "."])
def test_a_file_that_was_left_gets_the_offered_version_after_further_changes(memory, restored, name):
    file, _ = restored
    write(file, NEWER)
    memory.sources().put_back(file.parent)
    write(file, NEWER + "- Tea is at four\n")
    memory.sources().put_back(file.parent, overwrite=name)
    assert file.read_text() == RULES
    write(file, NEWER)
    memory.sources().put_back(file.parent, overwrite=".")
    assert file.read_text() == NEWER


def test_resuming_ends_the_offer_for_a_file_that_was_left(memory, restored):
    file, _ = restored
    write(file, NEWER)
    memory.sources().put_back(file.parent)
    memory.sources().resume(file)
    memory.sources().put_back(file.parent, overwrite=".")
    assert file.read_text() == NEWER


def test_a_file_that_is_not_text_stays_and_holds_up_no_other(memory, restored):
    file, folder = restored
    file.write_bytes(b"\0" * 40)
    done = memory.sources().put_back(file.parent)
    assert (list(done[0].unreadable), file.read_bytes(), folder.is_dir()) == ([str(file)], b"\0" * 40, True)


@posix_only
def test_no_symbolic_link_is_made_to_a_file_that_stays_missing(memory, store, tmp_path):
    file = write(tmp_path / "shop/AGENTS.md", RULES)
    file.with_name("CLAUDE.md").symlink_to(file.name)
    memory.sources().add(file.parent)
    shutil.rmtree(file.parent)
    put_back.put_back(store, [shown.picking([]) for shown in put_back.preview(store, file.parent)])
    assert not file.parent.exists()


def test_the_command_names_what_it_leaves_and_asks_in_a_terminal(memory, store, restored, monkeypatch):
    file, folder = restored
    write(file, NEWER)

    def run(*options, answers=None):
        arguments = ["sources", "put-back", str(file.parent), "--store", str(store.path), *options]
        result = CliRunner().invoke(root, arguments, input=answers)
        assert result.exit_code == 0, result.output
        return result

    assert "-- Staging listens on port 6000" in run("--dry-run").stderr
    assert not folder.exists()
    said = json.loads(run("--json").stdout)
    assert ([edit["path"] for edit in said["left"]], len(said["files"])) == ([str(file)], 2)
    assert f"Put 2 files back. Left 1 file as it is.\n  {file} differs" in said["message"]
    run("--overwrite", str(file))
    assert file.read_text() == RULES

    write(file, "- Tea is at four\n")
    monkeypatch.setattr("memgui.cli.sources.sys", SimpleNamespace(stdin=SimpleNamespace(isatty=lambda: True)))
    run(answers="\n")
    assert "Tea is at four" in texts(memory.list())
    run(answers="y\n")
    assert file.read_text() == RULES
