from datetime import timedelta

import pytest
from click.testing import CliRunner

from benchmarks import quality
from memgui.background import schedule
from memgui.cli import root
from memgui.proposals.dream import cleanup_sessions, dream, end_session_and_dream
from tests.support import SHARED, START, dump, files_holding, needs_samples, sql, texts, write_jsonl

TURNS = [
    {"text": "Hello! We decided to move billing to Postgres in March."},
    {
        "text": "The migration needs forty minutes of downtime. Shall I plan it?",
        "speaker": "assistant",
        "secrecy": "sensitive",
    },
    {"text": "The vault code is qzjxkvbwpf apparently.", "secrecy": "secret"},
    {"text": "This sealed remark mentions wwkkzzqq.", "visibility": "sealed"},
    {"text": "Scratch thinking about vvjjxxpp here.", "visibility": "private_scratch"},
    {"text": "The admin password is hunter2zz by the way. Sunday night suits everyone."},
]


@pytest.fixture
def talk(memory, tmp_path):
    def add(turns, session="s", minutes=0):
        lines = [
            {
                "type": "journal",
                "session_id": session,
                "created_at": (START + timedelta(minutes=minutes + index)).isoformat(),
            }
            | turn
            for index, turn in enumerate(turns)
        ]
        memory.import_files(write_jsonl(tmp_path / f"{session}{minutes}.jsonl", lines))

    return add


def kinds(found):
    return [proposal.kind for proposal in found.proposals]


def test_a_summary_is_the_journals_own_sentences_with_their_speakers(memory, store, talk):
    talk(TURNS)
    before = dump(store.path)
    dream(store, dry_run=True)
    assert dump(store.path) == before
    (proposal,) = dream(store).proposals
    assert proposal.text.split("\n")[0] == "user: We decided to move billing to Postgres in March."
    assert "assistant: The migration needs forty minutes" in proposal.text
    assert not any(word in proposal.text for word in ("qzjx", "wwkk", "vvjj", "hunter2zz"))
    assert (dream(store).created, memory.list()) == (0, [])

    memory.approve(proposal.id)
    (summary,), (fact,) = memory.list(kind="summary"), memory.list(kind="fact")
    assert (summary.text, summary.layer, summary.session_id, summary.secrecy, summary.origin) == (
        proposal.text,
        "episodic",
        "s",
        "sensitive",
        "inferred",
    )
    assert (fact.layer, fact.links[0].target) == ("semantic", memory.journal()[0].id)
    assert dream(store).proposals == []
    memory.undo()
    assert dream(store).proposals == [proposal]


@pytest.mark.parametrize(
    ("asked", "word"),
    [
        ({"secrecy_levels": ["secret"]}, "qzjxkvbwpf"),
        ({"include_sealed": True}, "wwkkzzqq"),
        ({"include_private_scratch": True}, "vvjjxxpp"),
    ],
)
def test_what_is_concealed_enters_only_when_named_and_stays_secret(memory, store, talk, asked, word):
    talk(TURNS)
    dream(store, approve=True, promote_semantic=False, **asked)
    assert [record.secrecy for record in memory.search(word)] == ["secret"]
    assert memory.list(kind="fact") == []


LIKING = "I prefer MySQL for this project."


@pytest.mark.parametrize(
    "later",
    [
        ["Actually no, scratch that. Postgres."],
        ["Hmm. Never mind.", "Postgres."],
        ["Thanks.", "Sorry, I meant Postgres."],
        ["On second thought, SQLite.", "No wait. Postgres."],
        ["The build takes nine minutes.", "Forget what I said about MySQL. Postgres."],
    ],
)
def test_what_is_taken_back_is_no_fact_and_is_quoted_only_with_its_retraction(memory, store, talk, later):
    reply = {"text": "Noted, setting the database up.", "speaker": "assistant"}
    talk(
        [
            {"text": "We always deploy on Tuesday mornings."},
            {"text": LIKING},
            reply,
            *({"text": one} for one in later),
        ]
    )
    dream(store, approve=True)
    (summary,) = texts(memory.list(kind="summary"))
    assert (LIKING in summary, summary.endswith(later[-1])) == (True, True)
    assert texts(memory.list(kind="fact")) == ["We always deploy on Tuesday mornings."]


@pytest.mark.parametrize(
    "retraction",
    [{"text": "Scratch that, the admin password is hunter2zz"}, {"text": "Scratch that.", "topic": "other"}],
)
def test_a_statement_is_left_out_where_its_retraction_cannot_be_quoted(memory, store, talk, retraction):
    talk([{"text": "The build takes nine minutes."}, {"text": LIKING}, retraction])
    dream(store, approve=True)
    assert (len(memory.search("minutes")), memory.search("MySQL")) == (1, [])


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        ("Never run the following on prod.\n```\ndrop table users\n```", False),
        ("Always run the release steps in order:\n1. build", False),
        ("Never run this command on prod.", False),
        ("We decided to ship it on Friday mornings.", False),
        ("Always use the settings below for staging.", False),
        ("I prefer MySQL for billing, no wait, Postgres.", False),
        (f"{LIKING} Just kidding.", False),
        (LIKING, True),
        (f"{LIKING} Don't forget that.", True),
        ("Never set the pool size below 10 connections.", True),
        ("We use Redis for sessions because it is fast.", True),
        ("We decided that billing moves to Postgres.", True),
        ("I prefer functions that return early.", True),
    ],
)
def test_only_a_sentence_that_holds_by_itself_becomes_a_fact(memory, store, talk, text, fact):
    talk([{"text": text}])
    dream(store, approve=True)
    assert len(memory.list(kind="fact")) == fact


def test_groups_follow_session_topic_and_pauses(store, talk):
    turn = {"text": "The deploy finished without errors."}
    talk([turn, turn | {"topic": "other"}])
    talk([turn], minutes=120)
    talk([turn], session="t")
    counts = [
        len(dream(store, dry_run=True, **given).proposals)
        for given in ({}, {"session_id": "t"}, {"max_groups": 3})
    ]
    assert counts == [4, 1, 3]


def test_a_rejected_summary_stays_away_and_forgetting_an_entry_reaches_its_summary(memory, store, talk):
    talk([{"text": "The launch codename is qzjxkvbwpf now."}])
    talk([{"text": "Nothing much happened today."}], session="t")
    wanted, dull = sorted(dream(store).proposals, key=lambda one: "Nothing" in one.text)
    memory.reject(dull.id)
    memory.approve(wanted.id)
    assert dream(store).proposals == []
    memory.forget(wanted.entry_ids[0], cascade=True, confirm=True)
    assert files_holding(store.path.parent, "qzjxkvbwpf") == []


def test_a_dream_falls_due_once_at_the_fiftieth_turn_or_at_the_end(memory, store, talk, clock):
    def is_due():
        clock.advance(minutes=2)
        return "dream" in schedule.due(store)

    turns = [{"text": f"Checked item number {number} carefully."} for number in range(49)]
    schedule.run(store, "dream")
    talk(turns)
    assert not is_due()
    talk(turns[:2], minutes=50)
    assert is_due()
    schedule.run(store, "dream")
    assert (is_due(), "Its dream" in end_session_and_dream(store, "s").message) == (False, False)
    talk(turns[:3], session="short")
    assert "1 new" in end_session_and_dream(store, "short").message
    assert not is_due()


def supersedes(record):
    return [{"type": "supersedes", "target": record.id}]


def test_an_old_decision_stays_and_a_day_old_superseded_setup_note_is_proposed(memory, agent, store, clock):
    agent.remember("Store times in UTC", kind="decision")
    clock.advance(180)
    setup, fact = agent.remember("Setup: install the old CLI"), agent.remember("The office is upstairs")
    clock.advance(1)
    for old in (setup, fact):
        agent.remember("Something newer", links=supersedes(old))
    assert kinds(dream(store, dry_run=True)) == ["replaced_config", "superseded"]
    assert dream(store, approve=True).approved == 2
    assert sorted(texts(memory.list())) == ["Something newer", "Something newer", "Store times in UTC"]


def test_circles_dead_sources_and_inferences_replace_nothing(memory, agent, store):
    first = agent.remember("first")
    agent.edit(first.id, links=supersedes(agent.remember("second", links=supersedes(first))))
    agent.archive(agent.remember("dead", links=supersedes(agent.remember("alive"))).id)
    agent.remember("a guess", origin="inferred", links=supersedes(memory.remember("the user's own")))
    assert dream(store).proposals == []


def test_a_chain_is_proposed_once_for_each_link_with_its_head_kept(memory, agent, store):
    head = agent.remember(
        "third", links=supersedes(agent.remember("second", links=supersedes(agent.remember("first"))))
    )
    assert [one.keep for one in dream(store).proposals] == [head.id] * 2


def test_stale_progress_and_inferences(memory, agent, store, clock):
    for text, given in (
        ("stale", {}),
        ("[ ] open", {}),
        ("used", {"recall_count": 1}),
        ("kept", {"retention": "forever"}),
    ):
        agent.remember(text, kind="progress", **given)
    agent.remember("weak guess", origin="inferred", trust=0.2)
    agent.remember("fair guess", origin="inferred")
    assert dream(store).proposals == []
    clock.advance(8)
    found = dream(store, approve=True)
    assert (kinds(found), texts(found.proposals), found.approved) == (
        ["stale_progress", "stale_inferred"],
        ["stale", "weak guess"],
        0,
    )
    memory.reject(found.proposals[0].id)
    agent.remember("later", kind="progress", created_at=START)
    assert [len(one.record_ids) for one in dream(store).proposals] == [1, 1]


@pytest.mark.parametrize(
    ("correction", "folded"),
    [
        (
            "CORRECTION: the cache TTL is 5 minutes, not 10",
            "Redis backs it. The cache TTL is 5 minutes, not 10",
        ),
        (
            "CORRECTION: only anonymous pages use the cache TTL",
            "Redis backs it. The cache TTL is 10 minutes.\n\n**Corrected:** Only anonymous pages use the cache TTL",
        ),
        ("CORRECTION: lunch is at noon", None),
    ],
)
def test_a_correction_is_folded_in_and_never_just_dropped(memory, agent, store, correction, folded):
    target = agent.remember("Redis backs it. The cache TTL is 10 minutes.")
    agent.remember(correction)
    for proposal in dream(store).proposals:
        memory.approve(proposal.id)
    assert texts(memory.list()) == ([folded] if folded else [correction, target.text])


def test_cleanup_rolls_summaries_up_per_project_and_prunes_sessions(memory, agent, store, talk, clock):
    for project, text in (("a", "first"), ("a", "second"), ("b", "alone")):
        agent.remember(text, kind="session_summary", namespace=project)
    memory.end_session("empty")
    talk([{"text": "This session was never ended."}], session="abandoned")
    clock.advance(8)
    found = cleanup_sessions(store)
    assert (found.sessions_pruned, sql(store.path, "SELECT id FROM sessions")) == (2, [("abandoned",)])
    memory.approve(found.proposals[0].id)
    assert texts(memory.list(namespace="a")) == ["**2026-01-01**\nfirst\n\n**2026-01-01**\nsecond"]


@needs_samples
def test_summaries_and_search_on_a_long_conversation(model):
    turns = SHARED / "eval" / "locomo" / "26.turns.jsonl"
    scores, length = quality.score_dream(turns)
    found = quality.score_search(turns, model)
    assert (sum(scores) / len(scores) >= 0.68, length <= 0.25, sum(found) / len(found) >= 0.72) == (
        True,
        True,
        True,
    )


def test_a_nightly_job_writes_a_review_file_without_what_is_concealed(memory, store, talk, tmp_path):
    talk(TURNS)
    command = ["dream", "--include-sealed", "--export-review", tmp_path / "review.md", "--store", store.path]
    for _ in range(2):
        assert CliRunner().invoke(root, list(map(str, command))).exit_code == 0
    written = (tmp_path / "review.md").read_text(encoding="utf-8")
    assert ("billing to Postgres" in written, "wwkkzzqq" in written) == (True, False)
    (tmp_path / "review.md").write_text(written.replace("- [ ]", "- [x]"), encoding="utf-8")
    assert memory.import_files(tmp_path / "review.md").approved == len(memory.list(kind="summary")) == 1
