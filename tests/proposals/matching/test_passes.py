"""Passes over what changed find what a full one would, and a full one can be stopped and taken up again."""

from datetime import timedelta

import pytest

from benchmarks import quality
from memgui import meaning
from memgui.errors import CancelledError, InvalidInputError
from memgui.meaning.space import Space
from memgui.proposals.consolidate import consolidate, routine
from memgui.proposals.dream import dream
from memgui.proposals.matching import batches, candidates, passes, survey
from memgui.store import config
from memgui.util import files
from memgui.util.progress import Progress
from tests.support import START, write, write_jsonl

PAIRS = quality.lines(quality.OWN_PAIRS / "tuning_sentences.jsonl")[:90]


def said(proposals):
    return sorted((one.kind, sorted(one.record_ids), one.keep) for one in proposals)


def kinds(found):
    return [one.kind for one in found.proposals]


def add(memory, tmp_path, lines):
    memory.import_files(write_jsonl(tmp_path / f"{memory.stats().records}.jsonl", lines))


def test_the_size_of_a_batch_changes_no_result(memory, store, tmp_path, monkeypatch):
    add(memory, tmp_path, [pair[side] for side in "aba" for pair in PAIRS])
    whole = said(consolidate(store, dry_run=True).proposals)
    monkeypatch.setattr(survey, "_AT_ONCE", 7)
    monkeypatch.setattr(candidates, "_ROWS_AT_ONCE", 11)
    monkeypatch.setattr(batches, "_PAIRS_AT_ONCE", 3)
    assert len(whole) >= len(PAIRS)
    assert said(consolidate(store).proposals) == whole


def test_a_template_too_large_for_one_batch_asks_about_each_memory_once(memory, store, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "_PAIRS_AT_MOST", 200)
    days = [(START + timedelta(day)).isoformat() for day in range(60)]
    add(
        memory,
        tmp_path,
        [{"text": f"The retry count is {n}", "created_at": day} for n, day in enumerate(days)],
    )
    members = [one for proposal in memory.consolidate() for one in proposal.record_ids]
    assert len(members) == len(set(members)) == 60
    assert consolidate(store).created == 0


def test_a_pass_over_the_changes_leaves_nothing_for_a_full_one(memory, store, tmp_path):
    add(memory, tmp_path, [pair["a"] for pair in PAIRS])
    consolidate(store)
    add(memory, tmp_path, [pair["b"] for pair in PAIRS])
    assert routine(store).created > 30
    assert consolidate(store).created == 0


def test_a_memory_is_not_hidden_by_its_own_revisions_or_by_other_projects(memory, store, tmp_path):
    here = {"scope": "repository", "namespace": "shop"}
    memory.remember("The gateway listens on port 5432", **here)
    other = {"text": "The gateway listens on port 80", "scope": "repository"}
    add(memory, tmp_path, [other | {"namespace": f"other {n}"} for n in range(20)])
    consolidate(store)
    new = memory.remember("first quartz zinc jade", **here)
    for text in ("second quartz zinc jade", "The gateway listens on port 5433"):
        memory.edit(new.id, text=text)
    assert kinds(routine(store)) == ["conflict"]


def test_what_a_decision_or_an_edit_sets_free_is_looked_at_again(memory, store):
    twins = [memory.remember("Tests need Redis") for _ in range(3)]
    for _ in range(2):
        memory.remember("The password is tulip44")
    secret, _ = memory.consolidate()
    memory.edit(twins[0].id, text="Something else")
    memory.reject(secret.id)
    assert [len(one.record_ids) for one in routine(store).proposals] == [2, 2]


def test_forgetting_one_memory_of_a_proposal_does_not_drop_the_question_about_the_rest(memory, store):
    first, *_ = [memory.remember(f"{name} signs in with password: tulip44") for name in ("Ops", "The build")]
    memory.consolidate()
    memory.forget(first.id, confirm=True)
    assert (memory.proposals(), kinds(routine(store))) == ([], ["secret"])


def test_an_entry_written_after_the_last_was_forgotten_is_searched_for_secrets(memory, store, tmp_path):
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", [{"type": "journal", "text": "Hello"}]))
    memory.consolidate()
    memory.forget(memory.journal()[0].id, confirm=True)
    memory.import_files(write_jsonl(tmp_path / "b.jsonl", [{"type": "journal", "text": "password: tulip44"}]))
    assert kinds(routine(store)) == ["secret"]


def test_a_waiting_secret_stays_unquoted_and_its_proposal_follows_new_mentions(memory, store):
    memory.remember("The password is tulip44", topic="login")
    memory.consolidate()
    memory.remember("Something else", tags=["tulip44"])
    memory.remember("The password is tulip", topic="login")
    routine(store)
    assert [(one.kind, len(one.record_ids)) for one in memory.proposals()] == [("secret", 2)]


def test_what_time_brings_needs_no_full_pass(memory, store, clock, tmp_path):
    (tmp_path / "app" / ".git").mkdir(parents=True)
    source = write(tmp_path / "app" / "src" / "tax.py", "")
    memory.import_files(write(tmp_path / "app" / "MEMORY.md", "- The tax logic is in `src/tax.py`."))
    memory.remember("Status as of 2025-12-20: half done")
    memory.remember("episode", layer="episodic", recall_count=3)
    assert memory.consolidate() == []
    clock.advance(90)
    source.unlink()
    found = consolidate(store, "incremental")
    assert (found.checked, found.counts) == (0, {"promote": 1, "outdated": 2})
    assert consolidate(store, "incremental").proposals == []
    assert consolidate(store, "incremental", approve=True).approved == 1


@pytest.mark.parametrize(("size", "days"), [(10, 1), (100, 9)])
def test_a_larger_store_has_its_full_pass_less_often(memory, store, clock, tmp_path, monkeypatch, size, days):
    monkeypatch.setattr(passes, "_RECHECKED_IN_A_DAY", 10)
    add(memory, tmp_path, [f"word{number}" for number in range(size)])
    checked = []
    for _ in range(days + 1):
        checked.append(routine(store).checked)
        clock.advance(1)
    assert checked == [size, *[0] * (days - 1), size]


def test_turning_on_automatic_approval_reaches_what_is_waiting(memory, store, clock):
    memory.remember("twin"), memory.remember("twin")
    memory.remember("half done", kind="progress", layer="episodic", created_at=START - timedelta(30))
    assert (routine(store).created, dream(store, only_new=True).created) == (1, 1)
    config.save(store, {"review.auto_approve": "duplicate,stale_progress"})
    assert (routine(store).approved, dream(store, only_new=True).approved) == (1, 1)


def test_a_full_group_waits_unread_until_one_of_it_is_recalled(memory, store, clock, tmp_path):
    old = {"kind": "progress", "created_at": (START - timedelta(30)).isoformat()}
    add(memory, tmp_path, [old | {"text": f"step{number}"} for number in range(203)])

    def sizes():
        return [len(one.record_ids) for one in dream(store, only_new=True).proposals]

    assert (sizes(), sizes()) == ([200, 3], [3])
    (recalled,) = memory.recall("step7")
    assert sizes() == [200, 2]
    assert recalled.id not in {one for proposal in memory.proposals() for one in proposal.record_ids}


def test_a_pass_does_not_wait_for_another(memory, store):
    memory.remember("twin"), memory.remember("twin")
    with files.locked(store.private / "nearest.lock"):
        assert consolidate(store).created == 1


def test_a_comparison_by_meaning_goes_on_where_it_was_stopped(memory, store, model, tmp_path, monkeypatch):
    add(memory, tmp_path, [pair[side] for side in "ab" for pair in PAIRS])
    meaning.index(store, model)
    monkeypatch.setattr(candidates, "_ASKED_AT_ONCE", 20)
    compared, neighbours = [], Space.neighbours

    def counting(space, asked, *others):
        compared.extend(asked)
        return neighbours(space, asked, *others)

    monkeypatch.setattr(Space, "neighbours", counting)
    with pytest.raises(CancelledError):
        consolidate(store, progress=Progress(cancelled=lambda: len(compared) >= 120))
    with (store.private / "nearest").open("ab") as file:
        file.write(b"cut short")
    memory.remember("The Larkspur sandbox is wiped every night")
    resumed, in_all = routine(store), len(compared)
    assert (in_all, (store.private / "nearest").exists()) == (len(set(compared)), False)

    compared.clear()
    assert said(consolidate(store).proposals) == said(resumed.proposals)
    assert len(compared) == in_all


def test_an_unknown_strategy_is_refused(memory):
    with pytest.raises(InvalidInputError, match="incremental, full, selective"):
        memory.consolidate("bogus")
