"""Credentials that show only by what is around a text, or that get out beside it. All are made up."""

from pathlib import Path

import pytest

from memgui.access import agent_reads, agent_writes, http_operator, identity
from memgui.domain import masks
from memgui.errors import InvalidInputError
from memgui.model import Query
from memgui.sources.writeback import save_to
from tests.support import files_holding, texts, write
from tests.transfer.test_masking import TOKEN

PASSWORD = "Plum83_Quartz"


@pytest.fixture
def coder(store):
    return store.acting_as(identity.client("coder", "mcp"))


@pytest.fixture
def folder(memory, home):
    index = write(home / ".claude/projects/-shop/memory/MEMORY.md", "- [Tea](tea.md) — when\n")
    write(index.with_name("tea.md"), "Tea is at four\n")
    memory.sources().add(index.parent)
    return index.parent


def seen(store, record):
    return masks.encoded(agent_reads.show(store, record.id))


LABELLED = [
    (PASSWORD, {"text": PASSWORD, "topic": "staging db", "field": "password"}),
    (PASSWORD, {"text": PASSWORD, "title": "Wi-Fi password"}),
    (PASSWORD, {"text": f"`{PASSWORD}`\nAsk Ines", "topic": "Access > Password for staging"}),
    (TOKEN, {"text": "For the nightly job", "topic": f"Keys > CI {TOKEN}"}),
    (TOKEN, {"text": "For the nightly job", "tags": ["ci", TOKEN]}),
]


@pytest.mark.parametrize(("value", "given"), LABELLED)
def test_what_is_in_or_under_a_label_is_masked_and_can_be_lifted_or_erased(memory, store, path, value, given):
    record = memory.remember(**given)
    assert value not in seen(store, record)
    (proposal,) = memory.consolidate()
    assert (proposal.kind, value in proposal.text) == ("secret", False)
    memory.reject(proposal.id)
    assert value in seen(store, record)
    memory.undo()
    memory.approve(proposal.id)
    assert files_holding(path.parent, value) == []


def test_an_erased_heading_does_not_come_back_from_its_file(memory, path, tmp_path):
    rules = f"# Shop\n\n## CI {TOKEN}\n\n- Runs nightly\n\n## Staging password\n\n{PASSWORD}\n"
    memory.sources().add(file := write(tmp_path / "shop/CLAUDE.md", rules))
    memory.consolidate()
    for proposal in memory.proposals():
        memory.approve(proposal.id)
    write(file, f"{rules}\n## More\n\n- Tea is at four\n")
    assert "Tea is at four" in texts(memory.list())
    assert files_holding(path.parent, TOKEN, PASSWORD) == []


@pytest.mark.parametrize(
    "labels", [{"topic": "Password policy"}, {"topic": "Passwords > Owner"}, {"field": "host"}]
)
def test_other_labels_make_no_password(memory, store, labels):
    assert PASSWORD in seen(store, memory.remember(PASSWORD, **labels))


def test_taking_the_label_away_lays_nothing_bare(coder):
    record = agent_writes.remember(coder, {"text": PASSWORD, "topic": "db", "field": "password"}).record
    agent_writes.update(coder, record.id, {"field": "note"})
    assert PASSWORD not in seen(coder, record)


def test_a_password_is_known_throughout_its_session(memory, coder):
    def say(session, *turns):
        agent_writes.journal(coder, [{"session_id": session, "text": turn} for turn in turns])

    def found(session):
        entries, _ = http_operator.entries(coder, Query(session=session), "replica", ("normal", "public"), 9)
        return " ".join(texts(entries))

    bare = f"We decided to use `{PASSWORD}` for the replica as well because rotating is hard."
    say("other", bare), say("monday", "The replica is slow.")
    assert found("monday") == "The replica is slow."
    say("monday", f"The staging password is {PASSWORD}.", "We decided to keep the orders table in Postgres.")
    memory.approve(*(proposal.id for proposal in memory.dream("monday") if proposal.kind == "summary"))
    say("monday", bare, "Please remember that the replica must never take writes.")
    summaries = " ".join(texts(memory.dream("monday")))
    assert ("never take writes" in summaries, PASSWORD in summaries) == (True, False)
    assert (PASSWORD in found("monday"), PASSWORD in found("other")) == (False, True)


def test_a_saved_memorys_file_is_not_named_after_its_credential(memory, store, folder):
    record = memory.remember(f"Staging password: {PASSWORD} for now")
    save_to.save_to(store, record.id, folder)
    assert Path(memory.show(record.id).source.path).name == "staging-password-for-now.md"


@pytest.mark.parametrize("name", ["staging-password-plum83-quartz.md", "staging-password-plum83-2.md"])
@pytest.mark.parametrize("file_format", ["jsonl", "cma", "audit"])
def test_an_older_files_name_is_masked_and_imports_as_it_was(
    memory, store, folder, tmp_path, name, file_format
):
    file = write(folder / name, f"Staging password: {PASSWORD}\n")
    write(folder / "MEMORY.md", f"- [Tea](tea.md) — when\n- [Staging]({name}) — login\n")
    (record,) = memory.search("staging")
    memory.export(exported := tmp_path / f"out.{file_format}", file_format)
    assert "plum83" not in seen(store, record).lower()
    assert b"plum83" not in exported.read_bytes().lower()
    if file_format != "audit":
        memory.import_files(exported)
        assert memory.show(record.id) == record
    write(file, "Staging password: Fern7Anvil26\n")
    assert "plum83" not in seen(store, memory.show(record.id)).lower()


def test_a_mask_is_refused_in_a_new_memory(memory, coder):
    copied = {"text": agent_reads.show(coder, memory.remember(f"CI has {TOKEN}").id).text}
    for remember in (agent_writes.remember, http_operator.remember):
        with pytest.raises(InvalidInputError, match="only in the memory that it came from"):
            remember(coder, copied)
    with pytest.raises(InvalidInputError, match="only in the memory that it came from"):
        http_operator.add(coder, [(copied, [])])
    assert len(memory.list()) == 1
