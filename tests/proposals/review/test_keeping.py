"""No clean-up takes a fact out of the agent's view without saying so."""

import re
from itertools import combinations

import pytest

from memgui.access import agent_proposals
from memgui.model import Link
from memgui.proposals.dream import dream
from memgui.proposals.review import cases, deciding, file_preview
from memgui.sources.writeback import writing
from tests.support import write

FACT = "Invoices are rounded to whole cents"
LOST = "out of the agent's view"
FILLER = ["- Release steps\n", *["  and so on\n"] * 205]
# From the best place to the worst.
PLACES = ["line", "listed", "late line", "listed late", "unlisted"]


@pytest.fixture
def folder(home):
    return home / ".claude/projects/-work-shop/memory"


def topic(folder, name, text=FACT):
    write(folder / f"{name}.md", f"---\nname: {name}\n{name}_only: true\n---\n{text}\n")


def lay_out(memory, folder, places):
    early, late = [], []
    for place, name in zip(places, ("first", "second"), strict=True):
        if "line" not in place:
            topic(folder, name)
        if place != "unlisted":
            line = f"- {FACT}\n" if "line" in place else f"- [Rounding]({name}.md) — money\n"
            (late if "late" in place else early).append(line)
    write(folder / "MEMORY.md", "".join([*early, *(FILLER if late else ()), *late]))
    memory.sources().add(folder)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def where_the_agent_finds_it(folder):
    """As Claude Code reads a memory folder."""
    start = "".join((folder / "MEMORY.md").read_text(encoding="utf-8").splitlines(keepends=True)[:200])
    linked = (folder / name for name in re.findall(r"\]\((.*?)\)", start))
    if FACT in start:
        return "line"
    return "listed" if any(path.exists() and FACT in path.read_text("utf-8") for path in linked) else None


def write_back(store):
    return writing.write(store, writing.preview(store)).message


def by_text(memory, start):
    return next(record for record in memory.list(limit=1000) if record.text.startswith(start))


@pytest.mark.parametrize("keep_the_other", [False, True])
@pytest.mark.parametrize("places", [pair[::-1] for pair in combinations(PLACES, 2) if pair[0] in PLACES[:2]])
def test_a_merge_keeps_the_fact_in_view_or_says_so(memory, store, folder, places, keep_the_other):
    lay_out(memory, folder, places)
    before, found_at = contents(folder), where_the_agent_finds_it(folder)
    (proposal,) = (found for found in memory.consolidate(approve=True) if found.text == FACT)
    keep = next(key for key in proposal.record_ids if (key != proposal.keep) == keep_the_other)
    preview = " ".join(cases.review(store, cases.queue(store).keys[0], keep).effects)
    outcome = memory.approve(proposal.id, keep=keep if keep_the_other else None).message
    written = write_back(store)
    lost = where_the_agent_finds_it(folder) != found_at
    assert (LOST in preview, LOST in outcome, "back into" in written and lost) == (lost, lost, False)
    assert lost == (keep_the_other and {*places} != {"listed", "unlisted"})
    assert cases.decided(store)[0].keep == keep
    memory.undo()
    write_back(store)
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("line", "then"),
    [
        ("- [Rounding](first.md) — money\r\n", "- [Rounding](second%20note.md) — money\r\n"),
        ("* **[first.md](./first.md#top)**", "* **[second note.md](second%20note.md)**"),
        (
            "- Money: [Tax](tax.md), [Cents](first.md)\n",
            "- Money: [Tax](tax.md), [Cents](second%20note.md)\n",
        ),
    ],
)
def test_the_index_line_passes_to_the_kept_file_and_back(memory, store, folder, line, then):
    topic(folder, "first")
    topic(folder, "second note")
    topic(folder, "tax", "Tax is added at checkout")
    (folder / "MEMORY.md").write_bytes(f"# Index\n\n{line}".encode())
    memory.sources().add(folder)
    before, (proposal,) = contents(folder), memory.consolidate()
    (other,) = set(proposal.record_ids) - {proposal.keep}
    review = cases.review(store, cases.queue(store).keys[0], other)
    assert "The index line of first.md then points to second note.md." in review.effects
    foreseen = {edit.path: edit.after.text for edit in file_preview.foresee(store, review.case).edits}
    assert foreseen[str(folder / "MEMORY.md")] == f"# Index\n\n{then}"
    memory.approve(proposal.id, keep=other)
    for _ in range(2):
        write_back(store)
        assert (folder / "MEMORY.md").read_bytes().decode() == f"# Index\n\n{then}"
        memory.undo()
        write_back(store)
        assert contents(folder) == before
        memory.redo()


def test_a_line_stays_with_a_file_that_the_agent_has_added_to(memory, store, folder):
    lay_out(memory, folder, ("listed", "unlisted"))
    (proposal,) = memory.consolidate()
    memory.approve(proposal.id, keep=next(key for key in proposal.record_ids if key != proposal.keep))
    write_back(store)
    topic(folder, "second", f"{FACT}\n\nRefunds are rounded up")
    memory.sources().sync()
    memory.unarchive(proposal.keep)
    write_back(store)
    assert set(re.findall(r"\w+\.md", (folder / "MEMORY.md").read_text("utf-8"))) == {"first.md", "second.md"}


def test_the_default_follows_the_cut_after_the_proposal_was_filed(memory, store, folder):
    lay_out(memory, folder, ("listed", "line"))
    (proposal,) = memory.consolidate()
    write(folder / "MEMORY.md", "".join(["- [Rounding](first.md) — money\n", *FILLER, f"- {FACT}\n"]))
    memory.sources().sync()
    memory.approve(proposal.id)
    write_back(store)
    assert where_the_agent_finds_it(folder) == "listed"


def test_an_agents_merge_and_a_look_alike_keep_what_it_reads(memory, agent, store, folder):
    write(folder / "MEMORY.md", "".join([f"- {FACT} today\n", *FILLER, f"- {FACT} always\n"]))
    memory.sources().add(folder)
    read, unread = by_text(memory, f"{FACT} today"), by_text(memory, f"{FACT} always")
    own = memory.remember("Cents", scope=read.scope, namespace=read.namespace)
    assert (
        agent_proposals.propose(agent._store, "merge", [own.id, unread.id, read.id], FACT, None).keep
        == read.id
    )
    write(folder / "MEMORY.md", "".join([f"- {FACT}\n", *FILLER, f"- {FACT} again\n"]))
    (similar,) = (found for found in memory.consolidate() if FACT in found.text)
    assert (similar.kind, memory.show(similar.keep).text, similar.needs_choice) == ("similar", FACT, True)


def test_a_newer_value_outside_the_files_is_not_approved_in_bulk(memory, store, folder):
    write(folder / "MEMORY.md", "".join(["- The cache lasts 5 minutes\n", *FILLER[:199], "- Use pnpm\n"]))
    memory.sources().add(folder)
    own = memory.remember("The cache lasts 9 minutes")
    (conflict,) = (found for found in memory.consolidate() if found.kind == "conflict")
    assert (conflict.keep, conflict.needs_choice, LOST in conflict.changes[0]) == (own.id, True, True)
    assert deciding.approve_many(store, [conflict.id])[1] == 0
    assert LOST in memory.approve(conflict.id).message
    assert write_back(store) == "Wrote 1 file."


@pytest.mark.parametrize(
    "fields", [{"text": "CORRECTION: invoices are rounded to whole euros"}, {"text": "Invoices are exact"}]
)
def test_a_dream_says_when_what_stays_is_not_read(memory, store, folder, fields):
    is_correction = fields["text"].startswith("CORRECTION")
    lines = [
        f"- {fields['text'] if is_correction else FACT}\n",
        *FILLER,
        f"- {FACT}\n" if is_correction else "",
    ]
    write(folder / "MEMORY.md", "".join(lines))
    memory.sources().add(folder)
    if not is_correction:
        memory.remember(**fields, links=[Link("supersedes", by_text(memory, FACT).id)])
    (proposal,) = dream(store, approve=True).proposals
    assert (proposal.needs_choice, LOST in proposal.changes[0], len(cases.pending(store))) == (True, True, 1)


@pytest.mark.parametrize(
    ("last_line", "note"),
    [("- Use pnpm\n", " That brings 1 memory back into the agent's view."), (f"- {FACT}\n", "")],
)
def test_only_a_fact_that_the_agent_lacked_is_brought_back(memory, store, folder, last_line, note):
    write(folder / "MEMORY.md", "".join([f"- {FACT}\n- Spare note\n", *FILLER[:198], last_line]))
    memory.sources().add(folder)
    memory.archive(by_text(memory, "Spare").id)
    assert write_back(store) == f"Wrote 1 file.{note}"


def test_a_longer_wording_says_what_it_pushes_out(memory, store, folder):
    write(folder / "MEMORY.md", "".join([f"- {FACT}\n", *FILLER[:198], "- Use pnpm\n"]))
    memory.sources().add(folder)
    memory.edit(by_text(memory, FACT).id, text=f"{FACT}\nin every currency")
    assert "pushes 1 memory past the point" in write_back(store)
