"""Linking and unlinking are steps like any other."""

import pytest

from memgui.errors import ConflictError
from tests.support import texts, write, write_jsonl

RULES = "- Tests need Redis.\n- Deploys happen on Tuesdays.\n"


def linked(memory):
    return [source.path for source in memory.sources().list()]


def test_undo_takes_back_the_link_and_nothing_earlier(memory, home):
    memory.remember("A note about the garden")
    file = write(home / "shop/CLAUDE.md", RULES)
    turn = {"type": "user", "uuid": "1", "sessionId": "talk", "message": {"content": "Hello"}}
    talks = write_jsonl(home / ".claude/projects/-shop/talk.jsonl", [turn]).parent
    memory.sources().add(file, talks)
    everything = {one.id for one in memory.list()}
    for come_back in (memory.redo, lambda: memory.sources().add(file, talks)):
        assert memory.undo().message == "Undid “Link 2 sources”."
        assert (texts(memory.list()), memory.journal(), linked(memory)) == (
            ["A note about the garden"],
            [],
            [],
        )
        come_back()
        memory.sources().sync()
        assert ({one.id for one in memory.list()}, texts(memory.journal())) == (everything, ["Hello"])
        assert (memory.sources().write_back(), file.read_text()) == ([], RULES)
    memory.edit(memory.search("Redis")[0].id, text="Tests need Valkey.")
    memory.sources().write_back()
    assert file.read_text() == RULES.replace("Redis", "Valkey")


def test_undo_links_an_unlinked_source_again(memory, home):
    memory.sources().add(file := write(home / "shop/CLAUDE.md", RULES))
    before = {one.id for one in memory.list()}
    memory.sources().remove(file)
    assert memory.undo().message == "Undid “Unlink 1 source”."
    assert [source.records for source in memory.sources().sync()] == [2]
    assert {one.id for one in memory.list()} == before


def test_it_refuses_once_the_source_has_moved(memory, home):
    memory.sources().add(write(home / "shop/CLAUDE.md", RULES))
    memory.sources().move(home / "shop", (home / "shop").rename(home / "store"))
    with pytest.raises(ConflictError, match="has been moved or unlinked since"):
        memory.undo()
    assert len(memory.list()) == 2


def test_undo_links_nothing_that_a_backup_names(memory, home):
    memory.sources().add(file := write(home / "shop/CLAUDE.md", RULES))
    unlinking = memory.sources().remove(file).step
    memory.restore(memory.backup(passphrase="sesame"), "sesame", confirm=True)
    with pytest.raises(ConflictError, match="cannot be undone"):
        memory.undo(unlinking.id)


def test_undo_takes_back_what_was_read_since_too(memory, home):
    memory.sources().add(file := write(home / "shop/CLAUDE.md", RULES))
    for day in ("Fridays", "Sundays"):
        write(file, text := RULES.replace("Tuesdays", day) + f"- Nobody works on {day}.\n")
        said = set(texts(memory.list()))
        memory.undo()
        assert (memory.list(), linked(memory)) == ([], [])
        memory.redo()
        assert (set(texts(memory.list())), memory.sources().list()[0].records) == (said, 3)
        assert (memory.sources().write_back(), file.read_text()) == ([], text)


def test_changes_that_were_waiting_wait_again_when_an_unlink_is_undone(memory, home):
    memory.sources().add(file := write(home / "shop/CLAUDE.md", f"{RULES}- The lawyer is at Vexley.\n"))
    memory.edit(memory.search("Tuesdays")[0].id, text="Deploys happen on Fridays.")
    memory.archive(memory.search("Redis")[0].id)
    memory.forget(memory.search("Vexley")[0].id, confirm=True)
    memory.sources().remove(file)
    memory.undo()
    memory.sources().write_back()
    assert file.read_text() == "- Deploys happen on Fridays.\n"
