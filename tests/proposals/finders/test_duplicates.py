import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from memgui.proposals.judge import judge
from memgui.proposals.judge.normalise import reduced, rough
from memgui.proposals.judge.statement import Statement
from tests.support import SHARED, needs_samples, write_jsonl


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Use pnpm, not npm", "use pnpm not npm."),
        ("Don't deploy on Fridays", "Do not  deploy on fridays!"),
        ("Run **the** tests with `pytest`", "Run tests with pytest"),
        ("Note: the cache lasts 5min", "Cache lasts 5 min"),
        ("We can’t use “eval”", "we cannot use eval"),
        ("デプロイは金曜日に行わない。", "デプロイは 金曜日に行わない"),
        ("ポートは５４３２", "ポートは5432"),
        ("_Always_ lint", "Always lint"),
    ],
)
def test_only_the_surface_differs(first, second):
    assert (reduced(first), rough(first)) == (reduced(second), rough(second))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("port 5432", "port 5433"), ("wait 1.5 s", "wait 15 s"), ("offset -5", "offset 5"), ("1,5 l", "15 l"),
        ("wait .5 s", "wait 5 s"), ("v1.2", "v12"), ("10²", "102"), ("retry two times", "retry three times"),
        ("pages 3 - 5", "pages 3, 5"), ("offset (-5)", "offset (5)"), ("x=-5", "x=5"), ("5%", "5"), ("$5", "€5"),
        ("deploy on Fridays", "don't deploy on Fridays"), ("is enabled", "is disabled"), ("is safe", "is unsafe"),
        ("No, deploy now", "No deploy now"), ("x == y", "x != y"), ("n < 5", "n > 5"), ("`!ready`", "`ready`"),
        ("if !ready", "if ready"), ("if (!ready)", "if (ready)"), ("✅ tests", "❌ tests"), ("[x] ship", "[ ] ship"),
        ("~~use npm~~", "use npm"), ("ログインが必要です", "ログインは必要ありません"), ("需要登录", "不需要登录"),
        ("use pnpm not npm", "use npm not pnpm"), ("cp -r", "cp -R"), ("5 MB", "5 Mb"), ("C++", "C"),
        ("ignore *.log", "ignore .log"), ("src/**/*.ts", "src/*.ts"), ("read /etc/app", "read etc/app"),
        ("use plan A", "use plan"), ("it is safe", "it is safe?"), ("edit .env", "edit env"), ("__init__", "init"),
        ("a few tests fail", "few tests fail"), ("5' long", '5" long'), ("is (500) dollars", "is 500 dollars"),
        ("is - 5 degrees", "is 5 degrees"), ("(2 + 3) * 4", "2 + (3 * 4)"), ("is aBcD9xYz", "is AbCd9XyZ"),
        ("grade A-", "grade A"), ("git checkout -- file", "git checkout file"),
    ],
)  # fmt: skip
def test_a_difference_in_meaning_is_kept(first, second):
    assert reduced(first) != reduced(second)
    # Neither may the judge call them copies, however close a model finds them.
    frames = ("{}", "In the billing service repository {}")
    verdicts = [
        judge(Statement(frame.format(first)), Statement(frame.format(second)), 0.99) for frame in frames
    ]
    assert "duplicate" not in [verdict.kind for verdict in verdicts if verdict]


SPELLINGS = [
    ["", "the", "The", "a", "an", ",", "!"], ["can't", "cannot", "can not", "Can’t"], ["won't", "will not"],
    ["don't", "Do not"], ["&", "and"], ["a few", "some few"], ["5min", "5 min", "５ min"], ["北京", "北 京"],
    ["**Größe**", "größe", "`größe`", "_größe_"], ["café", "cafe\u0301"], ["ｶﾞｲﾄﾞ", "ガイド"],
]  # fmt: skip
TWO_SPELLINGS = st.sampled_from(SPELLINGS).flatmap(lambda same: st.tuples(*[st.sampled_from(same)] * 2))


@given(st.sampled_from(["", "Note: ", "- Please ", "FYI: "]), st.lists(TWO_SPELLINGS, min_size=1, max_size=4))
def test_the_rough_form_never_parts_two_copies(preamble, spelled):
    first, second = (f"go {' '.join(side)}" for side in zip(*spelled, strict=True))
    assume(reduced(preamble + first) == reduced(second))
    assert rough(preamble + first) == rough(second)


SENTENCES = st.lists(
    st.sampled_from(["the", "Port", "is", "`a`", "**b**", ",", "-", "(c)", "北京", "7", "."]), max_size=6
).map(" ".join)
NUMBERS = st.from_regex(r"-?[0-9]{1,3}(\.[0-9]{1,2})?", fullmatch=True)


@given(
    SENTENCES, SENTENCES, NUMBERS, NUMBERS, st.sampled_from(["not", "never", "no", "don't", "nicht", "不"])
)
def test_texts_that_differ_in_a_number_or_a_negation_never_match(before, after, one, other, negation):
    assert (reduced(f"{before} {one} {after}") == reduced(f"{before} {other} {after}")) == (one == other)
    assert reduced(f"{before} go {after}") != reduced(f"{before} {negation} go {after}")


@pytest.mark.parametrize(
    ("first", "second", "outcome"),
    [
        ({}, {}, "certain"),
        ({"topic": "Deploys"}, {}, "certain"),
        ({"topic": "Guide > Deploys"}, {"topic": "Guide > Notes"}, "certain"),
        ({"topic": "Tooling"}, {"topic": "Git"}, "ask"),
        ({"topic": "Env > Staging"}, {"topic": "Env > Production"}, None),
        ({"topic": "Billing service > Deploys"}, {"topic": "Search service > Deploys"}, None),
        ({"topic": "Staging notes"}, {"topic": "Production notes"}, None),
        ({"topic": "Search notes"}, {"topic": "Billing notes"}, None),
        ({"namespace": "a"}, {"namespace": "b"}, None),
        ({"scope": "user"}, {"scope": "repository"}, None),
        ({"field": "primary"}, {"field": "replica"}, None),
        (
            {"layer": "episodic", "created_at": "2026-01-01"},
            {"layer": "episodic", "created_at": "2026-01-02"},
            None,
        ),
        ({"legal_hold": True}, {}, None),
    ],
)
def test_where_the_copies_stand_matters(memory, first, second, outcome):
    for fields in (first, second):
        memory.remember("Deploys need approval from the on-call engineer", **fields)
    assert ["ask" if one.needs_choice else "certain" for one in memory.consolidate()] == [outcome] * bool(
        outcome
    )


def test_six_hundred_copies_are_one_proposal_that_keeps_the_users_own(memory, tmp_path):
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", ["The user likes tea."] * 599))
    own = memory.remember("user likes tea")
    (proposal,) = memory.consolidate()
    assert (len(proposal.record_ids), proposal.keep, proposal.text) == (600, own.id, own.text)


@needs_samples
def test_no_conflict_or_distinct_pair_of_the_evaluation_set_is_a_duplicate():
    pairs = map(json.loads, (SHARED / "eval" / "pairs.jsonl").read_text(encoding="utf-8").splitlines())
    assert {pair["label"] for pair in pairs if reduced(pair["a"]) == reduced(pair["b"])} == {"duplicate"}
