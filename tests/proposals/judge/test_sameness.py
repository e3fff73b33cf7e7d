"""A difference is harmless only when memgui knows that it is. The pairs are model-labelled."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memgui import meaning
from memgui.errors import InvalidInputError
from memgui.model import Link
from memgui.proposals.consolidate import consolidate
from memgui.proposals.dream import dream
from memgui.proposals.judge import judge
from memgui.proposals.judge.sameness import same
from memgui.proposals.judge.statement import Statement
from memgui.proposals.review import cases
from memgui.store.review import findings
from memgui.store.review.findings import Finding
from tests.support import sql, write, write_jsonl

SECTIONS = {
    heading: [line.replace("\\n", "\n").split(" <> ") for line in lines.splitlines()]
    for heading, lines in re.findall(
        r"## (.*)\n((?:(?!## ).+\n)+)", Path(__file__).with_name("hard_pairs.txt").read_text(encoding="utf-8")
    )
}
OPPOSITES = [
    ("Gebruik geen spaties in de namen van branches", "Gebruik spaties in de namen van branches"),
    ("The session cookies should be signed", "The session cookies are signed"),
    ("The standup starts at 9:30 am", "The standup starts at 9:30 pm"),
    ("Copy the build artefacts to the mirror", "Copy the build artefacts from the mirror"),
    ("The scheduler calls the mailer", "The scheduler is called by the mailer"),
    ("Set TRACE_LEVEL before starting the worker", "Set trace_level before starting the worker"),
]


def is_duplicate(first, second, closeness):
    verdict = judge(Statement(first), Statement(second), closeness)
    return verdict is not None and verdict.kind == "duplicate"


@pytest.mark.parametrize("section", SECTIONS)
def test_hard_pairs(section):
    wrong = [
        pair
        for pair in SECTIONS[section]
        for first, second in (pair, pair[::-1])
        if {same(first, second), is_duplicate(first, second, 0.99)} != {section.startswith("duplicate")}
    ]
    assert wrong == []


COPIES = st.sampled_from(SECTIONS["duplicate reword"] + SECTIONS["duplicate surface"])


@given(COPIES, st.integers(0, 20), st.sampled_from(["geen", "not", "hardly", "was", "only", "!=", "7", "别"]))
def test_one_more_word_anywhere_makes_no_copy(pair, place, word):
    words = pair[1].split()
    assert not same(pair[0], " ".join([*words[:place], word, *words[place:]]))


@given(st.permutations(["Ana", "Ben", "Cy"]), st.permutations(["Ana", "Ben", "Cy"]))
def test_rewordings_keep_each_role(first, second):
    active = "On Mondays, {} sends {} to {}".format(*first)
    assert same(active, "{1} is sent to {2} by {0} on Mondays".format(*second)) == (first == second)


@pytest.mark.parametrize("with_model", [False, True])
def test_opposites_are_asked_about_and_never_merged(memory, store, model, tmp_path, with_model):
    lines = [f"## Part {name}\n\n- {a}\n- {b}\n" for name, (a, b) in zip("abcdef", OPPOSITES, strict=True)]
    memory.import_files(write(tmp_path / "notes.md", "\n".join(lines)))
    if with_model:
        meaning.index(store, model)
    found = memory.consolidate(approve=True)
    assert {frozenset(memory.show(key).text for key in asked.record_ids) for asked in found} == set(
        map(frozenset, OPPOSITES)
    )
    assert {(asked.kind, asked.keep) for asked in found} == {("similar", None), ("conflict", None)}
    assert any("“geen”" in asked.reason for asked in found)
    assert len(memory.list()) == 12


def test_opposite_episodes_are_not_merged_unattended(memory, tmp_path):
    episodes = [{"text": text, "layer": "episodic"} for pair in OPPOSITES for text in pair]
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", episodes))
    assert "duplicate" not in {asked.kind for asked in memory.consolidate(approve=True)}
    assert len(memory.list()) == 12


@pytest.mark.parametrize(
    ("first", "second", "needs_choice"),
    [
        ({"topic": "Vermijden"}, {}, [True]),
        ({"topic": "Style > Rejected"}, {"topic": "Style"}, [True]),
        ({"topic": "Tabs"}, {}, [False]),
        ({"field": "INDENT"}, {"field": "indent"}, []),
    ],
)
def test_what_stands_around_a_copy_counts_too(memory, first, second, needs_choice):
    for place in (first, second):
        memory.remember("Indent with tabs", **place)
    assert [asked.needs_choice for asked in memory.consolidate()] == needs_choice


def test_a_link_does_not_make_opposites_copies(memory, store):
    for text, other in (OPPOSITES[0], ("Tests need Redis", "tests need Redis.")):
        memory.remember(other, links=[Link("duplicate", memory.remember(text).id)])
    dream(store, approve=True)
    assert {record.text for record in memory.list()} == {*OPPOSITES[0], "tests need Redis."}


def file_as_the_first_release_did(store, records):
    finding = Finding(kind="duplicate", confidence=0.8, reason="Alike.", records=records, keep=records[0].id)
    with store.write() as tx:
        findings.withdraw(tx, findings.involving(range(100)), findings.proposals.c.kind == "similar")
        return findings.file(tx, [findings.unsettled(tx, [finding])[0]._replace(waiting=None)])[0].proposal


@pytest.mark.parametrize("strategy", ["incremental", "full"])
def test_a_wrong_duplicate_of_the_first_release_is_not_approved_and_is_filed_anew(memory, store, strategy):
    opposites = [memory.remember(text, layer="episodic") for text in OPPOSITES[0]]
    copies = [memory.remember(text) for text in ("Ana signs releases", "Releases are signed by Ana")]
    consolidate(store)
    sql(store.path, "UPDATE local SET value = json_remove(value, '$.conditions.rules')")
    wrong, right = (file_as_the_first_release_did(store, records) for records in (opposites, copies))
    with pytest.raises(InvalidInputError, match="may not say the same"):
        memory.approve(wrong.id)
    memory.approve(wrong.id, right.id)
    assert [memory.show(record.id).state for record in opposites + copies] == ["active"] * 3 + ["archived"]
    consolidate(store, strategy, approve=True)
    assert [(asked.kind, set(asked.record_ids)) for asked in cases.pending(store)] == [
        ("similar", {record.id for record in opposites})
    ]
