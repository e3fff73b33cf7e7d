"""Every kind of proposal, from its sample to its undo."""

import pkgutil
import subprocess
import sys

import pytest

from memgui.access import agent_reads
from memgui.gui.pages.review import shown
from memgui.gui.widgets.richtext import RichText
from memgui.model import PROPOSAL_KINDS
from memgui.proposals import kinds
from memgui.proposals.declaration import kind_named
from memgui.proposals.finders.runs import ConsolidationRun, DreamRun
from memgui.proposals.review import cases, disclosure
from tests.proposals.samples import SAMPLES
from tests.support import ROOT


def contents(memory):
    return {(record.id, record.text, record.layer, record.tags, record.links) for record in memory.list()}


def test_the_list_the_modules_and_the_samples_name_the_same_kinds():
    assert {module.name for module in pkgutil.iter_modules(kinds.__path__)} == {*PROPOSAL_KINDS} == {*SAMPLES}


@pytest.mark.parametrize("name", PROPOSAL_KINDS)
def test_a_kind_is_found_described_shown_approved_and_undone(name, launch, memory, store, agent, tmp_path):
    kind = kind_named(name)
    assert (kind.name, list(PROPOSAL_KINDS)[kind.rank]) == (name, name)
    assert (kind.finder is None) == kind.rules.by_agent
    assert f"`{name}`" in (ROOT / "docs" / "review.md").read_text(encoding="utf-8")

    SAMPLES[name](memory, agent._store, tmp_path)
    before = contents(memory)
    if kind.finder:
        {ConsolidationRun: memory.consolidate, DreamRun: memory.dream}[kind.finder.during]()
    (proposal,) = memory.proposals()
    assert (proposal.kind, contents(memory)) == (name, before)
    assert all((proposal.text, proposal.reason, proposal.changes))
    assert "Changes nothing." not in proposal.changes
    assert proposal.needs_choice or not kind.always_asks
    (case,) = cases.each(store, cases.queue(store).keys)
    total, listed = agent_reads.pending(agent._store)
    assert total == len(listed) == (0 if disclosure.shows_secret(proposal, case.members) else 1)

    app = launch(page="review")
    pane = app.window.pages["review"].pane
    assert (pane.heading.text(), pane.reason.text()) == (kind.labels.heading, proposal.reason)
    assert len(pane.cards.shown) == (len(proposal.record_ids) if kind.cards else 0)
    views = [card.findChild(RichText) for card in pane.cards.shown] or [pane.passage]
    assert all(view.isVisible() and view.toPlainText() for view in views)
    if not pane.approve_button.isEnabled():
        app.click(next(iter(pane.cards.keep_buttons.values())))
    app.click(pane.approve_button)
    if kind.labels.confirmation:
        app.click(app.dialog.ok_button)
    assert (bool(app.said), memory.proposals()) == (True, [])
    assert contents(memory) != before

    if kind.erase is None:
        assert [decided.id for decided in cases.decided(store)] == [proposal.id]
        assert shown.load(*cases.queue(store, decided=True).keys, None, store).wording
        memory.undo()
        assert (contents(memory), memory.proposals()) == (before, [proposal])


@pytest.mark.parametrize(
    "holders",
    [
        [{"text": "Xk29fjq0Zebra77", "field": "password", "topic": "staging"}],
        [{"text": "Xk29fjq0Zebra77", "topic": "Staging password"}],
        [{"text": "Xk29fjq0Zebra77\n\nAsk ana@example.com first", "title": "Password"}],
        [{"text": "The password is Xk29fjq0Zebra77"}, {"text": "Sign in with Xk29fjq0Zebra77 there"}],
        [{"text": "Use it for staging", "topic": "password: Xk29fjq0Zebra77"}],
    ],
)
def test_a_secret_proposal_masks_what_only_a_label_or_another_memory_gives_away(memory, store, holders):
    for fields in holders:
        memory.remember(**fields)
    (found,) = memory.consolidate()
    _, markup = shown.load(*cases.queue(store).keys, None, store).passage
    assert markup.count(disclosure.DOTS) >= len(holders)
    assert "Zebra77" not in f"{markup} {found} {memory.proposals()}"


def test_the_launch_loads_no_kind_and_no_finder():
    script = "import sys, memgui.cli, memgui.gui.app; print(*sys.modules)"
    assert (
        "memgui.proposals" not in subprocess.check_output([sys.executable, "-c", script], text=True).split()
    )
