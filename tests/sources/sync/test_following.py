import json
import shutil

import pytest

import memgui
from memgui.errors import InvalidInputError, NotFoundError
from memgui.formats.agents.claude_projects import slug_of
from memgui.model import REMOVED
from memgui.sources import discovery, linking
from memgui.sources.sync import reading
from tests.sources.writeback.test_write_back import INDEX, RULES, TOPIC, named
from tests.support import ROOT, files_holding, posix_only, sql, texts, write, write_jsonl

PALIMEM = ROOT.parent / "shared/samples/palimem"


def claude_memory(home, project):
    folder = home / ".claude/projects" / slug_of(str(project)) / "memory"
    write(folder / "port.md", TOPIC)
    return write(folder / "MEMORY.md", INDEX).parent


def test_identity_survives_edits_and_moves(memory, tmp_path, monkeypatch):
    file = write(tmp_path / "notes/a.md", RULES)
    memory.import_files(file)
    port, deploys, never = (named(memory, start).id for start in ("Staging", "Deploys", "Never"))
    memory.sources().add(file.parent)
    memory.hold(never)
    write(file, "# Rules\n\n- Staging listens on port 5433\n")
    write(file.with_name("b.md"), "- Deploys are on Tuesdays\n")
    assert memory.sources().sync()[0].differing == [never]
    assert {one.id: one.text[-4:] for one in memory.list()} == {port: "5433", deploys: "days", never: "main"}
    assert (memory.history(port)[-1].tool, memory.show(deploys).source.path[-4:]) == ("sync", "b.md")
    file.parent.rename(tmp_path / "away")
    assert (memory.sources().sync()[0].state, len(memory.list())) == ("offline", 3)
    (tmp_path / "away").rename(file.parent)
    monkeypatch.setattr(reading, "content", None)
    assert memory.sources().sync()[0].state == "in step"


def test_a_wipe_is_told_and_put_back(memory, tmp_path):
    memory.sources().add(file := write(tmp_path / "CLAUDE.md", RULES))
    ids = {one.id for one in memory.list()}
    for text, state in (("", "wiped"), (RULES, "in step")):
        write(file, text)
        assert memory.sources().sync()[0].state == state
    write(file, "")
    assert (memory.sources().sync()[0].lost, named(memory, "Never").archived_reason) == (3, REMOVED)
    memory.sources().put_back(file)
    assert (file.read_text(), {one.id for one in memory.list()}, memory.sources().list()[0].state) == (
        RULES,
        ids,
        "in step",
    )


def test_a_new_laptop(memory, home, tmp_path, monkeypatch):
    old, new = home / "shop", tmp_path / "other/code/store"
    write(old / "CLAUDE.md", RULES)
    claude_memory(home, old)
    memory.sources().add(old)
    ids, backup = {one.id for one in memory.list()}, memory.backup(tmp_path, "sesame")
    shutil.rmtree(home)
    monkeypatch.setenv("HOME", str(tmp_path / "other"))
    with memgui.open(tmp_path / "new.db", actor="user") as moved:
        moved.restore(backup, "sesame")
        assert [one.state for one in moved.sources().sync()] == ["paused"] * 2
        moved.sources().move(old, new)
        moved.sources().put_back(new)
        folder = tmp_path / "other/.claude/projects" / slug_of(str(new)) / "memory"
        assert [one.read_text() for one in (new / "CLAUDE.md", folder / "port.md", folder / "MEMORY.md")] == [
            RULES,
            TOPIC,
            INDEX,
        ]
        assert ({one.id for one in moved.list()}, home.exists()) == (ids, False)


@posix_only
def test_modes_and_symbolic_links_are_put_back(memory, tmp_path):
    old, new = tmp_path / "shop", tmp_path / "store"
    agents, dotfile = write(old / "AGENTS.md", RULES), write(tmp_path / "dot/style.md", "- Tabs are wide.\n")
    write(old / "docs/ai.md", "- Tea is at four.\n")
    write(old / ".claude/rules/own.md", "- Lunch is at one.\n")
    aliases = {"CLAUDE.md": "AGENTS.md", "GEMINI.md": "docs/ai.md", ".claude/rules/style.md": str(dotfile)}
    for name, target in aliases.items():
        (old / name).symlink_to(target)
    memory.sources().add(old)
    agents.chmod(0o750)
    said = {name: (old / name).read_text() for name in aliases}
    ids, backup = {one.id for one in memory.list()}, memory.backup(tmp_path, "sesame")
    shutil.rmtree(old)
    memory.restore(backup, "sesame", confirm=True)
    memory.sources().move(old, new)
    memory.sources().put_back(new)
    assert {name: str((new / name).readlink()) for name in aliases} == aliases
    assert {name: (new / name).read_text() for name in aliases} == said
    assert ((new / "AGENTS.md").stat().st_mode & 0o777, {one.id for one in memory.list()}) == (0o750, ids)


@pytest.mark.parametrize("target", ["../private.md", "../missing.md", "start.sh"])
def test_a_backup_cannot_link_an_agent_to_another_file(memory, store, tmp_path, target):
    private = write(tmp_path / "private.md", "Not for agents.")
    memory.sources().add(file := write(tmp_path / "shop/CLAUDE.md", RULES))
    file.unlink()
    sql(store.path, f"UPDATE links SET symlinks = '{json.dumps({'CLAUDE.md': target, 'AGENTS.md': target})}'")
    memory.sources().put_back(file)
    assert (list(file.parent.iterdir()), file.is_symlink(), file.read_text()) == ([file], False, RULES)
    assert private.read_text() == "Not for agents."


def test_a_path_is_stored_as_its_folder_spells_it(tmp_path, monkeypatch):
    file = write(tmp_path / "Cafe\u0301/claude.md", RULES)
    typed = tmp_path / "caf\u00e9/CLAUDE.md"
    monkeypatch.setattr("os.path.lexists", lambda path: True)  # as where case and accents are ignored
    assert reading.as_listed(typed) == file


@posix_only
def test_odd_settings_and_looping_links_stop_neither_discovery_nor_sync(memory, home):
    folder = claude_memory(home, home / "shop")
    write(home / ".claude/settings.json", '{"autoMemoryDirectory": "~nobody-at-all/memory"}')
    write(home / ".pi/memory/config.jsonc", '{"db_path": "/a\\u0000b"}')
    write(folder / "no\u00a0break.md", "Tea is hot.")
    for path in (folder / "loop.md", home / ".claude/CLAUDE.md"):
        path.symlink_to(path.name)
    (found,) = memory.sources().discover()
    memory.sources().add(found.path)
    (linked,) = memory.sources().sync()
    assert (linked.records, list(linked.unreadable)) == (3, [str(folder / "loop.md")])


def test_discovery_labels_and_links_nothing(memory, home):
    write(home / ".codex/AGENTS.md", RULES)
    folder = claude_memory(home, home / "gone")
    said = [
        {"type": "thinking", "thinking": "hm"},
        {"type": "text", "text": "Hello<system-reminder>x</system-reminder>"},
    ]
    lines = [
        {"message": {"content": said}},
        {"message": {"content": [{"type": "tool_result"}]}},
        {"isMeta": True, "message": {"content": "x"}},
    ]
    write_jsonl(
        folder.with_name("s.jsonl"),
        [one | {"type": "user", "uuid": str(number), "sessionId": "s"} for number, one in enumerate(lines)],
    )
    found = memory.sources().discover()
    assert (discovery.headline(found), memory.sources().list()) == ("Found 5 memories from 2 agents", [])
    assert [(one.format, one.project_gone) for one in found] == [
        ("markdown", True),
        ("transcripts", True),
        ("markdown", False),
    ]
    memory.sources().add(folder.parent / "s.jsonl")
    assert texts(memory.journal()) == ["Hello"]


def test_the_budget_and_what_a_change_brings_back(memory, home):
    folder = claude_memory(home, home / "shop")
    write(folder / "stray.md", "Nothing points here.")
    write(
        folder / "MEMORY.md",
        "- [Gone](gone.md)\n"
        + "".join(f"- Fact {number} is true.\n" for number in range(199))
        + "- [Port](port.md)\n",
    )
    memory.sources().add(folder)
    (one,) = memory.sources().list()
    assert (one.budgets[0].summary, one.missing_files, one.unlisted_files) == (
        "201 of 200 lines",
        ["gone.md"],
        ["stray.md"],
    )
    assert one.past_cut == [named(memory, "Staging").id]
    memory.archive(named(memory, "Fact 7 ").id)
    assert (memory.sources().write_back()[0].brought_back, named(memory, "Staging").source.past_cut) == (
        1,
        False,
    )


def test_duplicates_merge_within_one_file_and_never_unattended(memory, tmp_path):
    write(tmp_path / "shop/AGENTS.md", RULES)
    write(tmp_path / "shop/CLAUDE.md", RULES + "- Never push to main\n")
    memory.sources().add(tmp_path / "shop")
    assert [(one.kind, len(one.record_ids)) for one in memory.consolidate(approve=True)] == [("duplicate", 2)]
    assert len(memory.list()) == 7


def test_databases_are_followed(memory, tmp_path):
    lapis, mem, service = (tmp_path / name for name in ("lapis.db", "mem.db", "service.db"))
    when = "'2026-01-02 03:04:05'"
    for path, table, row in (
        (
            lapis,
            "observations",
            f"1 id, 's' session_id, 'config' type, 'T' title, 'Old' content, {when} created_at UNION SELECT 2, 's', 'config', 'T', 'New', {when}",
        ),
        (lapis, "session_log", "1 id"),
        (lapis, "observation_relations", "2 source_id, 1 target_id, 'supersedes' relation, 0.9 confidence"),
        (lapis, "recall_log", f"2 memory_id, {when} created_at"),
        (lapis, "symbol_links", "'2' memory_id, 0.8 trust_score"),
        (mem, "observations", f"""1 id, 'Fix' title, '["Timeout was 0"]' facts, {when} created_at"""),
        (mem, "sdk_sessions", "1 id"),
        (service, "memories", "1 id, 'Use UTC' content, 'db,time' tags, 1777629600.0 created_at"),
    ):
        sql(path, f"CREATE TABLE {table} AS SELECT {row}")
    memory.sources().add(lapis, mem, service)
    new = named(memory, "New")
    assert (new.trust, new.recall_count, new.links[0].target, new.source.read_only) == (
        0.8,
        1,
        named(memory, "Old").id,
        True,
    )
    sql(lapis, "UPDATE observations SET content = 'Newer' WHERE id = 2")
    sql(lapis, "DELETE FROM observations WHERE id = 1")
    memory.sources().sync()
    assert (sorted(texts(memory.list())), memory.show(new.id).text) == (
        ["- Timeout was 0", "Newer", "Use UTC"],
        "Newer",
    )


def test_a_claude_export_is_imported(memory, tmp_path):
    memory.import_files(
        write(
            tmp_path / "memories.json",
            json.dumps([{"conversations_memory": "**Work**\n\nRuns a bakery."}], indent=1),
        )
    )
    assert [(one.topic, one.text) for one in memory.list()] == [("Work", "Runs a bakery.")]


@pytest.mark.skipif(not PALIMEM.exists(), reason="needs Palimem's sample store")
@pytest.mark.parametrize("linked", [True, False])
def test_palimems_past(memory, tmp_path, linked):
    copy = shutil.copy(PALIMEM / "data/memory_service.sqlite3", tmp_path)
    memory.sources().add(copy) if linked else memory.import_files(copy)
    times = dict(sql(copy, "SELECT seq, recorded_at FROM wal_events"))
    for one in json.loads((PALIMEM / "expected.json").read_text())["questions"]:
        as_of, expected = one["as_of"].get("recorded_at") or times[one["as_of"]["seq"]], one["expected"]
        try:
            record = memory.get(
                one["topic"], one["field"], as_of=as_of, namespace=one["namespace"], kind=one["memory_type"]
            )
            found = record.metadata.get("value", record.text), record.legal_hold
        except NotFoundError:
            found = None, None
        assert found == (expected["value"], expected["legal_hold"]), one["id"]


def test_a_restore_brings_back_no_forgotten_version_and_no_foreign_path(memory, store, tmp_path):
    memory.sources().add(file := write(tmp_path / "CLAUDE.md", RULES))
    backup = memory.backup(tmp_path, "sesame")
    memory.forget(named(memory, "Deploys").id, confirm=True)
    memory.restore(backup, "sesame", confirm=True)
    assert files_holding(store.path.parent, "Tuesdays") == []
    for table in ("links", "sources"):
        sql(store.path, f"UPDATE {table} SET path = '{file.with_name('start.sh')}'")
    with pytest.raises(InvalidInputError, match="no file of this source"):
        memory.sources().put_back(file.with_name("start.sh"))


def test_linking_a_transcript_says_that_it_goes_into_the_journal(store, tmp_path):
    turn = {"type": "user", "uuid": "1", "sessionId": "s", "message": {"role": "user", "content": "Hello"}}
    done = linking.add(store, [write_jsonl(tmp_path / "s.jsonl", [turn])])
    assert done.message == "Linked 1 source with 1 conversation for the journal."
