"""An agent writes to a file in the very moment in which memgui replaces it."""

import errno
import os
import sys
import threading
from pathlib import Path

import pytest

import memgui
from memgui.errors import ConflictError
from memgui.sources.writeback import file_swap
from tests.sources.writeback.test_write_back import INDEX, RULES, TOPIC, named
from tests.support import posix_only, sql, texts, write

pytestmark = posix_only
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who has a file open")
EDITED, NOTE = RULES.replace("5432", "6000"), "- Tea is at four\n"


def append(file, text=NOTE):
    with file.open("a") as stream:
        stream.write(text)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def file(memory, tmp_path, monkeypatch):
    monkeypatch.setattr(file_swap, "_WAIT_SECONDS", 0.05)
    memory.sources().add(file := write(tmp_path / "shop/CLAUDE.md", RULES))
    memory.edit(named(memory, "Staging").id, text="Staging listens on port 6000")
    return file


@pytest.fixture
def at_rename(monkeypatch):
    """Runs something just before, and just after, the first rename of or over a file."""

    def hook(file, before=lambda: None, after=lambda: None):
        rename, waiting = os.replace, [True]

        def racing(source, target):
            is_due = file in (Path(source), Path(target)) and waiting and waiting.pop()
            if is_due:
                before()
            rename(source, target)
            if is_due:
                after()

        monkeypatch.setattr(os, "replace", racing)

    return hook


@pytest.fixture(params=["hard links", "none"])
def any_disk(request, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(errno.EPERM, "no hard links")

    if request.param == "none":
        monkeypatch.setattr(os, "link", refuse)


def after_conflict(memory):
    with pytest.raises(ConflictError, match="has changed since"):
        memory.sources().write_back()
    return memory.sources().write_back()


def assert_both_survive(memory, file, added=NOTE):
    assert (file.read_text(), names(file.parent)) == (EDITED + added, ["CLAUDE.md"])
    (standing,) = memory.sources().sync()
    assert (standing.unwritten, standing.differing, "Tea is at four" in texts(memory.list())) == (0, [], True)


def test_an_append_after_the_last_check_is_carried_over(memory, file, at_rename, any_disk):
    at_rename(file, before=lambda: append(file))
    memory.sources().write_back()
    assert_both_survive(memory, file)


def test_an_append_a_little_after_the_rename_is_carried_over(memory, file, at_rename, any_disk, monkeypatch):
    monkeypatch.setattr(file_swap, "_WAIT_SECONDS", 30)
    with file.open("a") as agent:
        late = threading.Timer(0.02, lambda: (agent.write(NOTE), agent.close()))
        at_rename(file, after=late.start)
        memory.sources().write_back()
    assert_both_survive(memory, file)


@linux_only
def test_a_program_that_keeps_the_file_open_goes_on_writing_to_it(memory, file, at_rename):
    with file.open("a", buffering=1) as agent:
        at_rename(file, after=lambda: (agent.write(NOTE), append(file, "- Lunch is at one\n")))
        memory.sources().write_back()
        agent.write("- Supper is at six\n")
    assert (file.read_text().count("\n- "), file.read_text().startswith(EDITED)) == (6, True)
    assert names(file.parent) == ["CLAUDE.md"]


def test_a_rewrite_in_place_is_kept_and_the_change_follows_it(memory, file, at_rename, any_disk):
    file.chmod(0o640)
    at_rename(file, before=lambda: write(file, RULES.replace("Tuesdays", "Fridays")))
    memory.sources().write_back()
    assert (file.read_text(), file.stat().st_mode & 0o777) == (EDITED.replace("Tuesdays", "Fridays"), 0o640)
    assert names(file.parent) == ["CLAUDE.md"]


def test_of_two_rewrites_at_once_the_earlier_becomes_a_version(memory, file, at_rename):
    at_rename(file, before=lambda: write(file, NOTE + RULES), after=lambda: write(file, f"# New\n{RULES}"))
    memory.sources().write_back()
    kept = [listed.version.content.text for listed in memory.sources().versions(file)]
    assert (NOTE + RULES in kept, file.read_text(), kept[0]) == (True, *[f"# New\n{EDITED}"] * 2)


def test_lines_added_under_a_memory_that_is_being_removed_are_a_conflict(memory, file, at_rename):
    memory.archive(named(memory, "Never").id)
    at_rename(file, before=lambda: append(file, "  - except for releases\n"))
    (draft,) = after_conflict(memory)
    assert (len(draft.stuck), file.read_text()) == (1, f"{EDITED}  - except for releases\n")


def test_a_bullet_added_under_a_heading_that_is_being_removed_keeps_it(memory, tmp_path, at_rename):
    memory.sources().add(file := write(tmp_path / "CLAUDE.md", before := "- One.\n\n## Never\n- edit dist\n"))
    memory.archive(named(memory, "## Never").id)
    at_rename(file, before=lambda: append(file, "- push to main\n"))
    (draft,) = after_conflict(memory)
    assert (len(draft.stuck), file.read_text()) == (1, f"{before}- push to main\n")


def test_a_paragraph_added_as_the_last_one_goes_stays_apart(memory, tmp_path, at_rename):
    memory.sources().add(file := write(tmp_path / "CLAUDE.md", "- One.\n\nTwo.\n\n"))
    memory.archive(named(memory, "Two").id)
    at_rename(file, before=lambda: append(file, "Three.\n"))
    memory.sources().write_back()
    assert file.read_text() == "- One.\n\nThree.\n"


def test_a_topic_file_that_gains_a_line_as_it_is_deleted_stays_with_its_index_line(
    memory, tmp_path, at_rename
):
    topic, index = write(tmp_path / "memory/port.md", TOPIC), write(tmp_path / "memory/MEMORY.md", INDEX)
    memory.sources().add(index)
    memory.archive(named(memory, "Staging").id)
    at_rename(topic, before=lambda: append(topic, "It has a replica.\n"))
    (draft,) = after_conflict(memory)
    assert (topic.read_text(), index.read_text()) == (f"{TOPIC}It has a replica.\n", INDEX)
    assert (len(draft.stuck), names(topic.parent)) == (1, ["MEMORY.md", "port.md"])


def test_a_file_that_appears_as_memgui_creates_it_is_spared(memory, file, monkeypatch):
    file.unlink()
    put_in_place = file_swap.put_in_place
    monkeypatch.setattr(file_swap, "put_in_place", lambda swap: (write(file, NOTE), put_in_place(swap)))
    with pytest.raises(ConflictError, match="another program"):
        memory.sources().put_back(file)
    assert (file.read_text(), names(file.parent)) == (NOTE, ["CLAUDE.md"])


def test_an_entity_that_is_appended_to_a_graph_is_carried_over(memory, tmp_path, at_rename):
    line = '{{"type":"entity","name":"{}","entityType":"thing","observations":["{}"]}}'.format
    memory.sources().add(graph := write(tmp_path / "memory.jsonl", line("Roof", "Has tiles")))
    memory.edit(named(memory, "Has").id, text="Has slates")
    at_rename(graph, before=lambda: append(graph, "\n" + line("Gate", "Is green")))
    memory.sources().write_back()
    assert graph.read_text() == f"{line('Roof', 'Has slates')}\n{line('Gate', 'Is green')}"


@pytest.mark.parametrize("moment", ["before", "during"])
def test_a_file_with_two_names_keeps_an_append(memory, file, tmp_path, monkeypatch, moment):
    (other := tmp_path / "other").hardlink_to(file)
    memory.archive(named(memory, "Deploys").id)
    put_in_place, sync, waiting = file_swap.put_in_place, os.fsync, [True]

    def racing_sync(descriptor):
        if os.path.samestat(os.fstat(descriptor), file.stat()) and waiting and waiting.pop():
            append(other)
        sync(descriptor)

    if moment == "before":
        monkeypatch.setattr(file_swap, "put_in_place", lambda swap: (append(other), put_in_place(swap)))
    else:
        monkeypatch.setattr(os, "fsync", racing_sync)
    memory.sources().write_back()
    assert other.read_text().split() == (EDITED.replace("- Deploys are on Tuesdays\n", "") + NOTE).split()
    assert other.samefile(file)


@pytest.mark.parametrize("moment", ["before", "after", "carried"])
def test_an_append_outlives_a_crash_once(memory, store, file, at_rename, monkeypatch, moment):
    def crash():
        raise SystemExit

    carry = file_swap._append
    if moment == "before":
        at_rename(file, before=lambda: (append(file), crash()))
    elif moment == "after":
        at_rename(file, before=lambda: append(file), after=crash)
    else:
        at_rename(file, before=lambda: append(file))
        monkeypatch.setattr(file_swap, "_append", lambda *arguments: (carry(*arguments), crash()))
    with pytest.raises(SystemExit):
        memory.sources().write_back()
    memgui.open(store.path, actor="user").close()
    memory.sources().write_back()
    assert_both_survive(memory, file)


def test_where_an_open_file_cannot_be_replaced_nothing_is_written(memory, tmp_path, at_rename, monkeypatch):
    def refuse():
        raise PermissionError

    monkeypatch.setattr(file_swap, "_REPLACES_OPEN_FILES", False)
    topic, index = write(tmp_path / "memory/port.md", TOPIC), write(tmp_path / "memory/MEMORY.md", INDEX)
    memory.sources().add(index)
    memory.archive(named(memory, "Staging").id)
    at_rename(index, before=refuse)
    with pytest.raises(ConflictError, match="may have it open"):
        memory.sources().write_back()
    assert (topic.read_text(), index.read_text(), len(names(topic.parent))) == (TOPIC, INDEX, 2)
    memory.sources().write_back()
    assert (names(topic.parent), "port" in index.read_text()) == (["MEMORY.md"], False)


def test_a_write_that_an_earlier_release_left_unfinished_is_cleared(memory, store, file):
    staged = write(file.with_name(".memgui-0.partial"), EDITED)
    files = f'[{{"path": "{file}", "temporary": "{staged}", "before": 1, "encoding": "utf_8"}}]'
    note = f'{{"link": 1, "files": {files}, "written": {{"texts": {{"{file}": 2}}}}, "ready": true}}'
    sql(store.path, f"REPLACE INTO local VALUES ('writing_back', '{note}')")
    memgui.open(store.path, actor="user").close()
    assert (file.read_text(), names(file.parent)) == (RULES, ["CLAUDE.md"])
    memory.sources().write_back()
    assert file.read_text() == EDITED
