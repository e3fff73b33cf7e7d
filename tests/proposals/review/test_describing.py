"""Every interface says exactly what approving would change, and the history says who approved."""

import json

import pytest
from click.testing import CliRunner

from memgui import demo
from memgui.access import agent_reads, agent_writes
from memgui.cli import root
from memgui.domain import phrases
from memgui.gui.pages.review import shown
from memgui.proposals.review import cases
from memgui.servers.mcp.tools import replies
from memgui.store import config
from tests.support import texts, write_jsonl

LONG = "Deploys go out on Fridays. " * 8 + "[Read this](http://example.com/tail)"


def printed(store, *options):
    return CliRunner().invoke(root, ["proposals", "--store", str(store.path), *options]).stdout


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"expires_at": "2020-01-15T12:00:00Z"}, ["expiry date: none → 1", "Jan 2020", "expires at once"]),
        ({"retention": "session"}, ["retention: standard → session"]),
        ({"metadata": {"owner": "mallory"}}, ["mallory"]),
        ({"title": "word " * 30 + "ending"}, ["ending"]),
        ({"text": LONG}, ["example.com/tail"]),
    ],
)
def test_an_agents_change_shows_everywhere(memory, store, agent, tmp_path, change, said):
    agent_writes.update(agent._store, memory.remember("Deploys go out on Tuesdays").id, change)
    memory.export(tmp_path / "review.md", "review")
    window = shown.load(*cases.queue(store).keys, None, store)
    places = [
        printed(store),
        " ".join(json.loads(printed(store, "--json"))["proposals"][0]["changes"]),
        " ".join(memory.proposals()[0].changes),
        " ".join(replies.proposal(agent_reads.pending(store)[1][0])["changes"]),
        (tmp_path / "review.md").read_text(encoding="utf-8"),
        f"{window.effects} {window.passage}",
    ]
    assert [(at, one) for at, place in enumerate(places) for one in said if one not in place] == []
    assert memory.import_files(tmp_path / "review.md").skipped == []


def test_every_kind_says_what_it_does_and_a_secret_is_not_quoted(memory, store):
    demo.fill(store)
    memory.remember("The staging password is `Xk29!fjq0Zebra77`")
    memory.consolidate()
    assert len({one.kind for one in memory.proposals()}) > 4
    assert all(one.changes and "Changes nothing." not in one.changes for one in memory.proposals())
    assert "Zebra77" not in printed(store) + printed(store, "--json")


def test_a_conflict_with_no_pick_names_both_and_favours_neither(memory, store):
    for port in (5432, 5433):
        memory.remember(f"Staging listens on port {port}", created_at="2026-01-01")
    (conflict,) = memory.consolidate()
    assert (conflict.keep, "5432" in printed(store), "5433" in printed(store)) == (None, True, True)
    for card in shown.load(*cases.queue(store).keys, None, store).cards:
        assert ('"differs"' in card.markup, '"added"' in card.markup) == (True, False)


def test_a_merge_reads_plainly_in_the_history(memory):
    for _ in range(2):
        memory.remember("twice")
    (merge,) = memory.consolidate()
    memory.approve(merge.id)
    event = next(one for one in memory.history() if one.action == "merge")
    assert phrases.field_changes(event.before, event.after) == [f"links added: merged into {merge.keep[-8:]}"]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        (True, "created by you on the command line, approved without review"),
        (False, "created by memgui, under the auto-approve setting"),
    ],
)
def test_the_history_says_that_nobody_looked(memory, store, tmp_path, typed, said):
    turn = {"type": "journal", "text": "I always want tests before a merge.", "session_id": "one"}
    memory.import_files(write_jsonl(tmp_path / "turns.jsonl", [turn]))
    if not typed:
        config.save(store, {"review.auto_approve": "summary"})
    memory.dream(approve=typed)
    assert set(map(phrases.happened, memory.history())) == {said}
    assert texts(memory.list(kind="fact")) == [turn["text"]]
