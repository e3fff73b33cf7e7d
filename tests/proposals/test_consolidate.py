from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import quality
from memgui import meaning
from memgui.errors import InvalidInputError
from memgui.model import Query
from memgui.proposals.consolidate import consolidate
from memgui.proposals.judge import judge
from memgui.proposals.judge.statement import Statement
from memgui.proposals.review import cases
from tests.support import SHARED, START, needs_samples, texts, write, write_jsonl


def kinds(proposals):
    return [proposal.kind for proposal in proposals]


@pytest.mark.parametrize(
    ("first", "second", "kind", "evidence"),
    [
        (
            "Logs are stored in the archive bucket",
            "The archive bucket stores logs",
            "duplicate",
            "same names",
        ),
        (
            "The prod DB allows a maximum of 20 connections",
            "Production database: max twenty connections allowed",
            "duplicate",
            "same names",
        ),
        ("Staging listens on port 5432", "Staging listens on port 5433", "conflict", "“5432” against “5433”"),
        ("Sessions expire after 30 minutes", "Sessions expire after 2 hours", "conflict", "number"),
        ("The report is due on 3 May 2027", "The report is due on 9 May 2027", "conflict", "date"),
        (
            "The queue broker is Redis",
            "The queue broker is now RabbitMQ",
            "conflict",
            "“Redis” against “RabbitMQ”",
        ),
        ("Guests can edit pages", "Guests can't edit pages", "conflict", "“not”"),
        ("Tracing on the gateway: on", "Tracing on the gateway: off", "conflict", "opposite"),
        ("Migrate from Redis to Valkey", "Migrate from Valkey to Redis", "conflict", "changed places"),
        (
            "The gateway calls the billing service",
            "The billing service calls the gateway",
            "conflict",
            "changed places",
        ),
        ("Cron runs at 0 5 * * *", "Cron runs at 5 0 * * *", "conflict", "other places"),
        ("Don't use mocks, use real databases.", "Use mocks, don't use real databases.", "similar", "claim"),
        ("The tenant lived in Berlin", "The tenant lives in Berlin", "similar", "claim"),
        ("Check with x == null", "Check with x === null", "similar", "claim"),
        ("His wife is a doctor", "Her wife is a doctor", "similar", "claim"),
        ("Logs go to /var/log/app", "Logs go to /var/log/App", "similar", "claim"),
        ("The phone number is 555-0101", "The phone number is 555-0199", "conflict", "“555-0101”"),
        ("The phone number is 555-0101", "The work phone number is 555-0199", "similar", "“work”"),
        ("The auth service listens on port 80", "The user service listens on port 81", "similar", "“auth”"),
        ("The auth service listens on port 81", "The mail service listens on port 82", None, ""),
        (
            "Run Postgres locally with `make up`",
            "Run migrations with `make up` before the integration tests",
            None,
            "",
        ),
        ("The user speaks Dutch", "The user speaks Greek", None, ""),
        ("Known issue: tooltips flicker", "Known issue: slow start", None, ""),
        ("Rotated the key on 5 Jan 2026", "Rotated the key on 6 July 2026", None, ""),
        ("Node 1 is in the cold aisle", "Node 2 is in the cold aisle", None, ""),
    ],
)
def test_the_judge_names_its_evidence(first, second, kind, evidence):
    verdict = judge(Statement(first), Statement(second), None)
    assert (verdict.kind if verdict else None) == kind
    assert evidence in (verdict.reason if verdict else "")


WORDS = st.lists(
    st.sampled_from(
        [
            "the",
            "is",
            "not",
            "a",
            "`x`",
            "5",
            "May",
            "2026",
            "to",
            "from",
            "Port",
            "runs:",
            "?",
            "on",
            "off",
            "and",
            "北京",
            "ない",
            "one",
            "of",
            "can",
            "-",
            "user",
        ]
    ),
    max_size=9,
).map(" ".join)


@given(WORDS, WORDS, st.none() | st.floats(0, 1))
def test_the_judge_takes_any_text_and_never_merges_other_numbers(first, second, closeness):
    judge(Statement(first), Statement(second), closeness)
    verdict = judge(Statement(f"{first} 17 {second}"), Statement(f"{first} 71 {second}"), closeness)
    assert verdict is None or verdict.kind != "duplicate"


def test_a_conflict_keeps_the_users_own_else_the_newer_else_asks(memory, agent, clock, tmp_path):
    own, old = memory.remember("The cache lasts 5 minutes"), agent.remember("Staging listens on port 5432")
    clock.advance(1)
    agent.remember("The cache lasts 9 minutes")
    new = agent.remember("Staging listens on port 5433")
    memory.import_files(
        write(tmp_path / "MEMORY.md", "- The queue broker is Redis\n- The queue broker is Kafka\n")
    )
    by_keep = {proposal.keep: proposal for proposal in memory.consolidate()}
    assert (by_keep.keys(), kinds(by_keep.values())) == ({own.id, new.id, None}, ["conflict"] * 3)
    assert "left alone" in memory.approve(*(proposal.id for proposal in by_keep.values())).message
    assert (memory.show(old.id).archived_reason, memory.show(new.id).links[0].type) == (
        "superseded",
        "supersedes",
    )
    with pytest.raises(InvalidInputError, match="needs a choice"):
        memory.approve(by_keep[None].id)
    memory.approve(by_keep[None].id, keep=memory.search("kafka")[0].id)
    assert (len(memory.list()), memory.consolidate()) == (3, [])


@pytest.mark.parametrize(
    ("first", "second", "found"),
    [
        ({"scope": "repository", "namespace": "a"}, {}, True),
        ({"scope": "repository", "namespace": "a"}, {"scope": "repository", "namespace": "b"}, False),
        ({"topic": "Staging"}, {"topic": "Production"}, False),
        ({"layer": "episodic"}, {"layer": "episodic"}, False),
        ({"legal_hold": True}, {}, False),
    ],
)
def test_conflicts_cross_into_the_users_scope_and_nowhere_else(memory, first, second, found):
    memory.remember("The database listens on port 5432", **first)
    memory.remember("The database listens on port 5433", **second)
    assert kinds(memory.consolidate()) == ["conflict"] * found


def test_two_values_for_one_subject_conflict(memory, tmp_path):
    memory.import_files(
        write_jsonl(
            tmp_path / "a.jsonl",
            [{"text": text, "topic": "editor", "field": "theme"} for text in ("dark", "light")],
        )
    )
    assert kinds(memory.consolidate()) == ["conflict"]


def test_only_the_paragraph_of_a_long_memory_is_edited(memory, agent, clock):
    long = agent.remember("Notes on the database.\n\nStaging listens on port 5432\n\n```\nkeep\n\nthis\n```")
    clock.advance(1)
    agent.remember("Staging listens on port 5433")
    memory.approve(memory.consolidate()[0].id)
    assert (memory.show(long.id).text, memory.show(long.id).state) == (
        "Notes on the database.\n\n```\nkeep\n\nthis\n```",
        "active",
    )


def test_likeness_never_chains(memory):
    ends = ["The backups for Larkspur are encrypted", "The backups in Larkspur are encrypted"]
    for text in (ends[0], "The Larkspur backups are encrypted", ends[1]):
        memory.remember(text)
    assert judge(Statement(ends[0]), Statement(ends[1]), None).kind != "duplicate"
    assert [len(one.record_ids) for one in memory.consolidate() if one.kind == "duplicate"] == [2]


def test_rewordings_of_one_thing_are_one_proposal(memory):
    for text in (
        "Logs are stored in the archive bucket",
        "The archive bucket stores logs",
        "In the archive bucket, logs are stored",
    ) * 2:
        memory.remember(text)
    assert [len(one.record_ids) for one in memory.consolidate()] == [6]


def test_a_paraphrase_needs_the_model_and_its_preview_marks_what_would_be_lost(memory, store, model):
    kept = memory.remember("The Larkspur sandbox is wiped every night")
    other = memory.remember("Each night at 2, everything in the Larkspur sandbox gets erased by Jenkins")
    assert memory.consolidate() == []
    meaning.index(store, model)
    (proposal,) = consolidate(store, "incremental").proposals
    assert (proposal.kind, proposal.keep, proposal.needs_choice) == ("similar", None, True)
    assert cases.review(store, 1, kept.id).lost == {other.id: ["2", "Jenkins"]}


@pytest.mark.parametrize("with_model", [False, True])
def test_strategies(memory, store, model, tmp_path, with_model):
    filler = [
        f"{animal} entry number {number} of {animal} log"
        for number, animal in enumerate(["heron", "otter", "lynx"] * 20)
    ]
    memory.import_files(
        write_jsonl(
            tmp_path / "a.jsonl", [{"text": text, "layer": "episodic", "session_id": text} for text in filler]
        )
    )
    memory.remember("Staging listens on port 5432")
    for _ in range(2):
        memory.remember("Tests need Redis", namespace="shop")
    if with_model:
        meaning.index(store, model)
    assert consolidate(store, "selective", Query(namespace="shop")).checked == 2
    assert consolidate(store, "incremental").checked == 63
    assert consolidate(store, "incremental").checked == 0
    memory.remember("Staging listens on port 5433")
    memory.remember("Tests need Redis", namespace="shop")
    found = consolidate(store, "incremental")
    assert (found.counts, found.checked < 30) == ({"duplicate": 1, "conflict": 1}, True)
    assert consolidate(store).created == 0


@pytest.mark.parametrize(
    ("text", "outdated"),
    [
        ("Status as of 2025-06-01: half done", True),
        ("The audit is scheduled for March 2025", True),
        ("[x] Renew the certificate", True),
        ("TODO: renew the certificate (done)", True),
        ("Status as of 2025-12-20: half done", False),
        ("Moved to Postgres on 2025-06-01", False),
        ("Currently on version 2025-06-01; the contract runs until 2027-01-01", False),
        ("[ ] Renew the certificate", False),
    ],
)
def test_outdated_notes(memory, clock, text, outdated):
    memory.remember(text)
    assert kinds(memory.consolidate()) == ["outdated"] * outdated


def test_a_path_that_is_gone_and_the_three_answers(memory, clock, tmp_path):
    (tmp_path / "app" / ".git").mkdir(parents=True)
    write(tmp_path / "app" / "src" / "here.py", "")
    lines = [f"- The {name} logic is in `src/{name}.py`." for name in ("here", "tax", "mail", "cart")] + [
        "- See `other/gone.py` too."
    ]
    memory.import_files(write(tmp_path / "app" / "MEMORY.md", "\n".join(lines)))
    still, edited, archived = (one for one in memory.consolidate() if one.kind == "outdated")
    assert "src/tax.py" in still.reason
    memory.approve(still.id, keep=still.record_ids[0])
    memory.approve(edited.id, text="Mail moved to its own service")
    memory.approve(archived.id)
    assert [memory.show(one.record_ids[0]).state for one in (still, edited, archived)] == [
        "active",
        "active",
        "archived",
    ]
    assert (memory.show(still.record_ids[0]).recall_count, "outdated" in kinds(memory.consolidate())) == (
        1,
        False,
    )


def test_promote_moves_and_does_not_copy(memory, store, clock):
    record = memory.remember("episode", layer="episodic", recall_count=3)
    memory.remember("rarely needed", layer="episodic", recall_count=2)
    assert memory.consolidate() == []
    assert len(consolidate(store, min_age_hours=0, min_access_count=2, dry_run=True).proposals) == 2
    clock.advance(1)
    memory.approve(memory.consolidate()[0].id)
    assert (memory.show(record.id).layer, len(memory.list()), memory.consolidate()) == ("semantic", 2, [])


def test_noise_becomes_one_summary_that_keeps_every_word(memory, agent, clock):
    notes = ["maybe the proxy", "odd spike at noon", "cron looked slow"]
    for index, note in enumerate([*notes, "recalled", "trusted"]):
        given = {
            "trust": 0.9 if note == "trusted" else 0.2,
            "recall_count": int(note == "recalled"),
            "secrecy": "secret" if index == 1 else "public",
        }
        agent.remember(note, topic="latency", created_at=START - timedelta(400), **given)
    (proposal,) = memory.consolidate()
    assert len(memory.list()) == 5
    memory.approve(proposal.id)
    (summary,) = memory.list(kind="summary")
    assert (summary.text, summary.secrecy, len(memory.list())) == (proposal.text, "secret", 3)
    assert all(note in summary.text for note in notes)
    memory.undo()
    assert set(notes) < set(texts(memory.list()))


def test_quality_on_the_pairs_that_the_rules_were_made_with(model):
    scores = quality.score_pairs(quality.OWN_PAIRS / "tuning_sentences.jsonl", model)
    assert (scores["duplicate precision"], scores["duplicate recall"] >= 0.35) == (1, True)
    assert min(scores["conflict precision"] - 0.82, scores["conflict recall"] - 0.6) >= 0
    assert scores["true pairs shown"] >= 0.85
    assert scores["distinct pairs shown"] <= 0.5


@needs_samples
def test_ordinary_text_does_not_flood_the_queue(memory, store, model, clock):
    clock.advance(365)
    meaning.index(store, model)
    memory.import_files(SHARED / "samples" / "agent-files", SHARED / "eval" / "locomo" / "30.turns.jsonl")
    found = memory.consolidate()
    others = [one for one in found if one.kind != "outdated"]
    assert {memory.show(one.record_ids[0]).namespace for one in found if one not in others} == {
        "recommendarr"
    }
    assert len(others) <= 2
    assert all(one.needs_choice and one.kind != "conflict" for one in others)


def test_a_value_that_changed_many_times_is_one_proposal(memory, clock):
    for count in range(20):
        clock.advance(days=1)
        latest = memory.remember(f"The retry count is {count}")
    (proposal,) = memory.consolidate()
    assert (proposal.kind, proposal.keep, len(proposal.record_ids)) == ("conflict", latest.id, 20)
    memory.approve(proposal.id)
    assert (texts(memory.list()), len(memory.show(latest.id).links)) == ([latest.text], 19)


def test_a_note_without_a_subject_speaks_of_its_heading(memory):
    for topic, path in (("Player", "src/player.ts"), ("Chat", "src/chat.ts")):
        memory.remember(f"Located at {path}", topic=topic)
    assert memory.consolidate() == []
