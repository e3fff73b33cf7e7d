"""With no window open, readers get a linked file's current text, and write nobody's changes."""

import json
import subprocess
import threading

import pytest
from click.testing import CliRunner

from memgui.access import client_config
from memgui.background import server_loop
from memgui.cli import root
from memgui.errors import ConflictError
from memgui.memories import editing
from memgui.sources.sync import catch_up, syncing
from memgui.sources.sync.catch_up import CatchUp
from tests.servers.clients import http_server, mcp_agent
from tests.support import texts, write

RULES = "# Shop\n\n- Staging listens on port {}.\n- My lawyer is Ms Vexley.\n"


@pytest.fixture
def rules(memory, tmp_path):
    memory.sources().add(file := write(tmp_path / "shop/CLAUDE.md", RULES.format(1)))
    return file


def test_both_servers_give_the_current_text(path, store, rules):
    write(rules, RULES.format(2))
    with mcp_agent(path) as agent, http_server(path) as http:
        (found,) = agent("search", query="staging port")["records"]
        assert found["text"] == "Staging listens on port 2."
        write(rules, RULES.format(3))
        assert "port 3" in http.get("/api/v1/memory").text
        write(rules, RULES.format(4))
        assert "changed meanwhile" in agent.refusal("update", id=found["id"], text="Port 9", revision=3)
        with syncing.exclusive(store):
            write(rules, RULES.format(5))
            behind = agent("get", id=found["id"])
            assert (behind["text"], "stale" in behind) == ("Staging listens on port 4.", True)
        # The HTTP server's own loop may have the lock for a moment.
        assert any("stale" not in agent("get", id=found["id"]) for _ in range(200))
    assert rules.read_text() == RULES.format(5)


def test_the_python_api_follows_edits_new_files_and_deletions(memory, agent, tmp_path):
    folder = write(tmp_path / "notes/a.md", "- Port 1\n- Tea is at four\n").parent
    memory.sources().add(folder)
    (port,) = agent.search("port")
    write(folder / "a.md", "- Port 2\n- Tea is at four\n")
    assert agent.show(port.id).text == "Port 2"
    write(folder / "deep/b.md", "- Lunch is at one\n")
    assert texts(agent.recall("lunch")) == ["Lunch is at one"]
    (folder / "deep/b.md").unlink()
    write(folder / "a.md", "- Port 3\n- Tea is at four\n")
    assert agent.edit(port.id, tags=["db"]).text == "Port 3"
    assert sorted(texts(agent.list())) == ["Port 3", "Tea is at four"]


def test_showing_one_memory_looks_only_at_its_file_and_index(memory, store, agent, tmp_path, rules):
    index = write(tmp_path / "memory/MEMORY.md", "- [Tea](tea.md) — when\n- [Port](port.md) — which\n")
    tea, port = (
        write(index.with_name("tea.md"), "Tea is at four\n"),
        write(index.with_name("port.md"), "Port 1\n"),
    )
    memory.sources().add(index.parent)
    (record,) = agent.search("tea")
    write(port, "Port 22\n"), write(rules, RULES.format(22))
    assert catch_up.is_current(store, record.id)
    write(tea, "Tea is at five now\n")
    assert agent.show(record.id).text == "Tea is at five now"
    write(index, index.read_text(encoding="utf-8").replace("when", "the hour"))
    assert "the hour" in agent.show(record.id).metadata["index_line"]
    tea.rename(tea.with_name("drinks.md"))
    assert agent.show(record.id).source.path.endswith("drinks.md")


def test_a_person_replaces_no_line_that_they_have_not_seen(memory, rules):
    (port,) = memory.search("port")
    write(rules, RULES.format(2))
    with pytest.raises(ConflictError):
        memory.edit(port.id, text="Port 9", revision=port.revision)
    write(rules, RULES.format(3))
    memory.edit(port.id, text="Port 9")
    assert memory.sources().write_back()[0].stuck
    assert rules.read_text() == RULES.format(3)


def test_a_released_memory_follows_its_file(memory, store, rules):
    (port,) = memory.search("port")
    memory.hold(port.id)
    write(rules, RULES.format(2))
    assert memory.show(port.id).text == port.text
    memory._change(store, port.id, editing.releasing())
    assert memory.show(port.id).text == "Staging listens on port 2."


def test_only_what_has_changed_is_synced(memory, store, rules, home, monkeypatch):
    def turn(text):
        said = {"role": "user", "content": text}
        return json.dumps({"type": "user", "uuid": text, "sessionId": "s", "message": said}) + "\n"

    memory.sources().add(transcript := write(home / ".claude/projects/-shop/s.jsonl", turn("First")))
    write(transcript, turn("First") + turn("Second"))
    with monkeypatch.context() as patched:
        patched.setattr(syncing, "exclusive", None)
        assert CatchUp(store).run() is None
    assert texts(memory.journal()) == ["First", "Second"]


def test_a_long_sync_of_its_own_holds_up_no_server(store, rules, monkeypatch):
    released, sync_one = threading.Event(), syncing.sync_one
    monkeypatch.setattr(syncing, "sync_one", lambda *given: released.wait() and sync_one(*given))
    monkeypatch.setattr(server_loop, "PATIENCE_SECONDS", 0.01)
    write(rules, RULES.format(2))
    with server_loop.ServerLoop(store, scheduled=False) as server:
        assert [server.catch_up(), server.catch_up()] == [False, False]
        released.set()


def test_a_reader_does_not_wait_out_anothers_sync(store, agent, rules, tmp_path, monkeypatch):
    monkeypatch.setattr(catch_up, "PATIENCE_SECONDS", 0.01)
    write(rules, RULES.format(2))
    with syncing.exclusive(store):
        assert texts(agent.search("port")) == ["Staging listens on port 1."]
        assert agent.dream() == []
        assert agent.export(tmp_path / "a.csv", "csv").record_count == 2
    assert texts(agent.search("port")) == ["Staging listens on port 2."]


def test_a_server_that_exits_writes_and_prints_nothing(path, memory, rules):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [*client_config.command(path, "serve"), "--port=0", "--with-parent"], **pipes
    ) as server:
        server.stdout.readline()
        memory.edit(memory.search("port")[0].id, text="Port 9")
        memory.forget(memory.search("lawyer")[0].id, confirm=True)
        assert server.communicate() == (b"", b"")
    assert rules.read_text() == RULES.format(1)


def test_a_command_writes_back_only_its_own_change(path, memory, rules, monkeypatch):
    port, lawyer, edit = memory.search("port")[0], memory.search("lawyer")[0], editing.edit

    def beside_another_command(*given, **options):
        memory.forget(lawyer.id, confirm=True)
        return edit(*given, **options)

    monkeypatch.setattr(editing, "edit", beside_another_command)
    result = CliRunner().invoke(root, ["--store", str(path), "edit", port.id, "--text", "Port 9"])
    assert result.exit_code == 0
    assert rules.read_text() == "# Shop\n\n- Port 9\n- My lawyer is Ms Vexley.\n"
