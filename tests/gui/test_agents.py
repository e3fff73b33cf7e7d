import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
from PySide6.QtGui import QGuiApplication

from memgui.access import agent_proposals, agent_writes, identity
from memgui.gui.runtime.http_process import Server
from memgui.memories import editing
from memgui.store import config
from tests.servers.clients import http_server, mcp_agent
from tests.support import texts, write_jsonl


def test_the_dialog_copies_each_agents_configuration(launch, path):
    app = launch()
    app.choose(app.window.menuBar().actions()[0].menu(), "Connect an agent…")
    app.dialog.tabs.setCurrentIndex(2)
    app.click(app.dialog.ok_button)
    assert QGuiApplication.clipboard().text().startswith("[mcp_servers.memgui]")
    assert str(path) in QGuiApplication.clipboard().text()


def test_the_switch_starts_and_stops_the_api(launch, store):
    app = launch()
    server = Server(app.window.session)

    def switch(on, port):
        app.window.commands.settings(tab=4)
        app.settle()
        app.dialog.serving.setChecked(on)
        app.dialog.port.setValue(port)
        app.click(app.dialog.token_button)
        app.click(app.dialog.ok_button)

    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        switch(True, port)
        app.until(lambda: server.failed)
        assert "already in use" in app.said
    switch(False, port)
    switch(True, port)
    app.until(lambda: server.state.startswith("Serving"))
    headers = {"Authorization": f"Bearer {QGuiApplication.clipboard().text()}"}
    httpx.post(
        f"http://127.0.0.1:{port}/api/v1/memory",
        json={"content": "Over HTTP"},
        headers=headers,
        trust_env=False,
    )
    app.until(lambda: app.cells() == ["Over HTTP"])
    switch(False, port)
    app.until(lambda: not server.state)
    socket.create_server(("127.0.0.1", port)).close()


def test_each_kind_of_an_agents_proposal_is_shown_and_approved(launch, memory, store):
    coder = store.acting_as(identity.client("coder", "mcp"))
    ids = [memory.remember(f"Note {name}").id for name in "abcde"]
    agent_writes.update(coder, ids[0], {"text": "Note <!-- hidden --> <b>z</b>"}, "it has changed")
    agent_writes.archive(coder, ids[1])
    agent_proposals.propose(coder, "merge", ids[2:4], "Notes c and d", None)
    agent_proposals.propose(coder, "summary", ids[4:], "In short", None)
    app = launch()
    pane = app.go("review").pane
    assert pane.reason.text() == "From coder: “it has changed”"
    assert "<!-- hidden --> <b>z</b>" in pane.passage.toPlainText()
    for _ in range(4):
        app.click(pane.approve_button)
    assert sorted(texts(memory.list())) == [
        "In short",
        "Note <!-- hidden --> <b>z</b>",
        "Note e",
        "Notes c and d",
    ]


def test_four_servers_and_the_window_write_during_a_large_import(launch, memory, store, tmp_path):
    config.save(store, dict.fromkeys(("tick", "consolidate", "dream"), 0))
    file = write_jsonl(
        tmp_path / "large.jsonl", ({"text": f"Imported {index}", "kind": "bulk"} for index in range(60_000))
    )
    app, ended, written = launch(), [], []
    app.window.scheduler.run = lambda *arguments, **options: None  # no consolidation afterwards

    def keep_writing(name, write):
        done = 0
        while not ended:
            write(text := f"{name} {done}")
            written.append(text)
            done += 1
        return done

    with ExitStack() as stack, ThreadPoolExecutor(4) as pool:
        agents = [stack.enter_context(mcp_agent(store.path)) for _ in range(2)]
        servers = [stack.enter_context(http_server(store.path)) for _ in range(2)]
        writes = [lambda text, agent=agent: agent("remember", text=text) for agent in agents]
        writes += [
            lambda text, http=http: http.post("/api/v1/memory", json={"content": text}).raise_for_status()
            for http in servers
        ]
        app.window.commands.take([file], ended.append, ended.append)
        running = [pool.submit(keep_writing, f"server{number}", write) for number, write in enumerate(writes)]

        def from_the_window(text):
            saved = []
            app.window.session.write(
                lambda own, progress: editing.remember(own, {"text": text}), saved.append, saved.append
            )
            app.until(lambda: saved)
            assert saved[0].record.text == text

        try:
            assert keep_writing("window", from_the_window) > 1
        finally:
            ended.append(None)
        assert all(one.result() > 1 for one in running)
    assert ended[0].imported == 60_000
    assert sorted(texts(memory.list(kind="fact"))) == sorted(written)
