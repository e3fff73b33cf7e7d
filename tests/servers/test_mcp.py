import json
import shlex
import subprocess
import sys
import tomllib

import pytest

from memgui.access import agent_writes, client_config
from memgui.memories import editing
from memgui.proposals.consolidate import consolidate
from memgui.proposals.dream import dream
from memgui.store import config
from memgui.util import times
from tests.servers.clients import mcp_agent
from tests.support import change, texts


def test_an_agent_remembers_recalls_and_tidies(memory, store, tmp_path):
    with mcp_agent(store.path) as agent:
        tools = agent.tools()
        assert len(tools) == 13
        assert [name for name, tool in tools.items() if tool.annotations.read_only_hint] == [
            "memory_get",
            "memory_search",
            "memory_status",
        ]
        assert tools["memory_forget"].annotations.destructive_hint
        assert tools["memory_remember"].input_schema["required"] == ["text"]
        assert "$ref" not in json.dumps([tool.input_schema for tool in tools.values()])

        first = agent("remember", text="Staging listens on port 5433", tags=["db"])["id"]
        second = agent("remember", text="Staging listens on port 5434")
        assert [one["id"] for one in second["likely_conflicts"]] == [first]
        assert agent("remember", text="Staging listens on port 5433.")["close_matches"][0]["id"] == first
        assert len(agent("search", query="staging port", limit=2)["records"]) == 2
        assert agent("search")["total"] == 3
        assert sum(one.recall_count for one in memory.list()) == 2

        assert (
            agent("update", id=first[-8:], text="Staging is on 5435", tags=[], reason="moved")["revision"]
            == 2
        )
        assert "revision 2" in agent.refusal("update", id=first, text="Late", revision=1)
        assert agent("get", id=first, as_of=1)["text"] == "Staging listens on port 5433"
        assert agent("forget", id=first)["status"] == "archived"
        assert memory.show(first).state == "archived"
        assert {(event.actor, event.tool, bool(event.request_id)) for event in memory.history()} == {
            ("coder", "mcp", True)
        }

        long = agent("remember", text="needle " * 1000)["id"]
        assert len(agent("search", query="needle")["records"][0]["text"]) < 600
        assert len(agent("get", id=long)["text"]) == 7000
        assert agent("consolidate")["counts"] == {"conflict": 1}

        turns = [{"text": "We decided to move the billing service to Postgres 17 in March."}] * 2
        assert agent("journal", session_id="s", turns=turns, end=True) == {"appended": 2, "ended": True}
        assert agent("dream")["counts"] == {"summary": 1}
        assert agent("status")["journal_entries"] == 2
        archive = tmp_path / "out.cma"
        assert agent("export", output_path=str(archive))["record_count"] == 5
        assert "raw_journal_record" in archive.read_text()
        assert "exists already" in agent.refusal("export", output_path=str(archive))
        assert "absolute" in agent.refusal("export", output_path="out.cma")
        assert ".cma" in agent.refusal("export", output_path=str(tmp_path / "AGENTS.md"))

        for tool, arguments, cause in (
            ("remember", {}, "text"),
            ("remember", {"text": 5}, "Expected `str`"),
            ("remember", {"text": " "}, "empty"),
            ("remember", {"text": "x" * (2 << 20)}, "1 MiB"),
            ("remember", {"text": "x", "secrecy_level": "secret"}, "secrecy_level"),
            ("remember", {"text": "x", "origin": "user"}, "origin"),
            ("search", {"query": "x", "limit": 0}, "limit"),
            ("search", {"query": "x", "as_of": "soon"}, "not a time"),
            ("get", {"id": long, "as_of": 10**30}, "too large"),
            ("get", {}, "Give an id"),
            ("erase", {}, "no tool"),
        ):
            assert cause in agent.refusal(tool, **arguments)
        assert agent("status")["records"] == 3


def test_calls_written_from_palimems_manual(memory, store):
    place = {"scope": "repository", "namespace": "shop"}
    subject = place | {"topic": "database", "field": "engine"}
    memory.remember("MySQL", **subject, created_at="2026-01-10T00:00:00Z")
    memory.remember("Postgres", **subject)
    memory.remember("Elsewhere")
    with mcp_agent(store.path, mode="legacy") as agent:
        review = agent("review", **place, action="export")["markdown"]
        assert review.startswith("# Memory review — shop (repository scope)")
        assert "- engine: Postgres (fact, seq 2)" in review
        assert "Elsewhere" not in review
        audit = agent(
            "audit_export", **place, **{"from": "2026-01-01T00:00:00Z", "to": times.now().isoformat()}
        )
        assert [(one["action"], one["after"]["text"]) for one in audit["events"]] == [
            ("remember", "MySQL"),
            ("supersede", "Postgres"),
        ]
        assert agent("audit_export", **place, **{"from": "2020-01-01", "to": "2020-02-01"})["events"] == []
        assert agent("get", **subject, memory_type="fact", as_of="2026-01-15T09:00:00Z")["text"] == "MySQL"
        assert "Nothing" in agent.refusal("get", **subject, memory_type="belief")
        assert memory.show(agent("remember", text="Mine")["id"]).origin == "agent"
    assert memory.history()[-1].actor == "coder"


def test_no_tool_shows_a_secret(memory, store, tmp_path):
    subject = {"topic": "vault", "field": "code"}
    secret = memory.remember("The vault code is ZEBRA one", secrecy="secret", namespace="ZEBRA", kind="ZEBRA")
    memory.remember("The vault code is ZEBRA one", secrecy="secret", namespace="ZEBRA", kind="ZEBRA")
    later = memory.remember("The vault door opens with ZEBRA two", title="ZEBRA", **subject)
    copies = [memory.remember("The vault alarm is ZEBRA three") for _ in range(2)]
    (merge,) = (one for one in memory.consolidate() if copies[0].id in one.record_ids)
    memory.approve(merge.id)
    before = memory.history()[-1].seq
    for one in (later.id, merge.keep):
        memory.edit(one, secrecy="secret")
    memory.remember("The vault is in the cellar")
    said = "We agreed that the vault password will be ZEBRA from Monday on."
    labels = {"secrecy": "secret"}, {"visibility": "sealed"}, {"visibility": "private_scratch"}
    agent_writes.journal(store, [{"text": said, "session_id": "ZEBRA", **label} for label in labels])
    assert memory.dream(
        secrecy_levels=["public", "secret"], include_sealed=True, include_private_scratch=True
    )
    hidden = [secret, later, *copies]

    with mcp_agent(store.path) as agent:
        config.save(store, {"agents_may_approve": True})
        assert "likely_conflicts" not in agent("remember", text="The vault door opens with nothing two")
        agent("remember", text="CORRECTION: the vault door opens with a key")
        for moment in ({}, {"as_of": before}, {"as_of": times.now().isoformat()}):
            for query in ("vault", "", "zebra"):
                agent("search", query=query, **moment)
            agent.refusal("get", **subject, **moment)
            for one in hidden:
                assert agent.refusal("get", id=one.id, **moment) == f"No memory has the id “{one.id}”."
        agent.refusal("remember", text="Mine now", **subject)
        for one in hidden:
            agent.refusal("update", id=one.id, secrecy="public")
            agent.refusal("forget", id=one.id)
            agent.refusal("propose", kind="rewrite", record_ids=[one.id], text="Open")
            agent.refusal("remember", text="Newer", links=[{"type": "supersedes", "target": one.id}])
        for tool in ("consolidate", "dream", "status", "review"):
            agent(tool)
        agent("consolidate", dry_run=True)
        for proposal in memory.proposals():
            if proposal.entry_ids or not {one.id for one in hidden}.isdisjoint(proposal.record_ids):
                assert "No proposal" in agent.refusal("review", action="accept", proposal_id=proposal.id)
                agent.refusal("review", action="reject", proposal_id=proposal.id)
        assert agent("audit_export")["left_out"] == 5
        assert agent("review", action="export")["left_out"] == 4
        agent("review", action="export", output_path=str(tmp_path / "out.md"))
        agent("audit_export", output_path=str(tmp_path / "out.jsonl"))
        assert agent("export", output_path=str(tmp_path / "out.cma"))["left_out"] == 7
    everything = "\n".join([*agent.heard, *(file.read_text() for file in tmp_path.glob("out.*"))])
    assert "in the cellar" in everything
    assert "zebra" not in everything.lower()
    assert ",".join(map(str, b"ZEBRA")) not in everything


def test_an_agent_cannot_get_its_own_proposal_applied(memory, store, tmp_path):
    mine = memory.remember("Deploy on Fridays", topic="deploy", field="day")
    held = memory.remember("Keep the invoices", origin="agent")
    change(store, editing.holding(), held)
    kinds = ["agent_rewrite", "agent_archive", "agent_merge", "agent_summary"]
    with mcp_agent(store.path, name="user") as agent:
        copies = [agent("remember", text="Lunch is at noon")["id"] for _ in range(2)]
        (found,) = agent("consolidate")["proposals"]
        assert "agents_may_approve" in agent.refusal("review", action="accept", proposal_id=found["id"])
        config.save(store, {"agents_may_approve": True, "auto_approve": kinds})
        agent("review", action="accept", proposal_id=found["id"])
        assert sorted(memory.show(one).state for one in copies) == ["active", "archived"]

        own = [agent("remember", text=text)["id"] for text in ("Tea is at four", "Biscuits are in the tin")]
        before = memory.list(state="all")
        filed = [
            agent("update", id=mine.id, text="Deploy whenever"),
            agent("remember", text="Deploy at night", topic="deploy", field="day"),
            agent("forget", id=mine.id),
            agent("propose", kind="rewrite", record_ids=own[:1], text="Tea is at five"),
            agent("propose", kind="merge", record_ids=own, text="Tea and biscuits at four"),
            agent("propose", kind="summary", record_ids=own, text="There are breaks"),
        ]
        for one in filed:
            assert "waits for the user" in agent.refusal(
                "review", action="accept", proposal_id=one["proposal_id"]
            )
        assert "person" in agent.refusal("update", id=held.id, legal_hold=False)
        assert "legal hold" in agent.refusal("forget", id=held.id)
        for tool in ("consolidate", "dream", "status", "review", "audit_export", "search"):
            agent(tool)
        agent("get", id=mine.id)
        agent("journal", session_id="s", end=True)
        agent("export", output_path=str(tmp_path / "out.cma"))
        agent("review", action="export", output_path=str(tmp_path / "review.md"))
    consolidate(store, approve=True)
    dream(store, approve=True)
    memory.approve(*(one["proposal_id"] for one in filed))
    assert memory.list(state="all") == before
    assert {one.id for one in memory.proposals()} >= {one["proposal_id"] for one in filed}
    assert memory.history(own[0])[0].actor == "user (agent)"

    memory.approve(filed[0]["proposal_id"])
    assert (memory.show(mine.id).text, memory.show(mine.id).origin) == ("Deploy whenever", "user")


def test_it_outlives_bad_json_and_ends_with_its_input(path):
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "raw", "version": "1"},
    }
    command = [sys.executable, "-X", "importtime", *client_config.command(path, "mcp")[1:]]
    with (path.parent.parent / "log").open("w+") as log:
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True
        ) as server:
            request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
            print('{"text": "ZEBRA', json.dumps(request), sep="\n", file=server.stdin, flush=True)
            assert json.loads(server.stdout.readline())["error"]["code"] == -32700
            assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "memgui"
        log.seek(0)
        logged = log.read()
    assert server.returncode == 0
    assert "PySide6" not in logged
    assert "ZEBRA" not in logged


@pytest.mark.parametrize("frozen", [False, True])
def test_each_configuration_gives_the_same_command(tmp_path, monkeypatch, frozen):
    monkeypatch.setattr(sys, "frozen", frozen, raising=False)
    store = tmp_path / 'it\'s "my" \\ Größe 🙂.db'
    code, desktop, codex, cursor = texts(client_config.setups(store))
    command = client_config.command(store, "mcp")
    assert ("-m" in command) != frozen
    assert shlex.split(code)[-len(command) :] == command
    for entry in (
        *(json.loads(one)["mcpServers"] for one in (desktop, cursor)),
        tomllib.loads(codex)["mcp_servers"],
    ):
        assert [entry["memgui"]["command"], *entry["memgui"]["args"]] == command
