from datetime import timedelta

import pytest

from memgui.errors import NotFoundError
from memgui.memories import editing
from tests.support import START, texts, write_jsonl


@pytest.fixture
def port(memory, clock):
    """5432 on day 0, 5433 on day 10, archived on day 20."""
    record = memory.remember("listens on 5432", topic="db", field="port")
    clock.advance(10)
    memory.remember("moved to 5433", topic="db", field="port")
    clock.advance(10)
    memory.archive(record.id)
    clock.advance(200)
    return record


@pytest.mark.parametrize(
    ("day", "seq", "text"), [(0, 1, "listens on 5432"), (9.9, 1, "listens on 5432"), (10, 2, "moved to 5433")]
)
def test_get_list_search_and_show_agree(memory, port, day, seq, text):
    for moment in (START + timedelta(day), (START + timedelta(day)).isoformat(), seq, str(seq)):
        assert memory.get("db", "port", as_of=moment).text == text
        assert texts(memory.list(as_of=moment)) == texts(memory.search("5432 5433", as_of=moment)) == [text]
        assert memory.show(port.id, as_of=moment).fidelity == 1


def test_before_it_existed_and_after_it_was_archived(memory, port):
    for moment in (START - timedelta(1), 0, START + timedelta(20), 3, None):
        assert memory.list(as_of=moment) == []
        with pytest.raises(NotFoundError):
            memory.get("db", "port", as_of=moment)
    assert memory.search("5433", as_of=1) == []
    assert texts(memory.list(as_of=3, state="archived")) == ["moved to 5433"]


def test_an_expired_value_does_not_come_back_in_a_quiet_store(memory, clock):
    memory.remember("on call", expires_at=START + timedelta(1))
    clock.advance(10)
    for _ in ("before a tick", "after one"):
        assert texts(memory.list(as_of=START + timedelta(0.5))) == ["on call"]
        assert memory.list(as_of=START + timedelta(2)) == memory.search("call") == []
        memory.tick()


def test_a_burst_of_writes_is_not_stamped_into_the_future(memory, clock):
    for number in range(20):
        memory.remember(f"value {number}", topic="t", field="f")
    assert memory.get("t", "f", as_of=START).text == "value 19"


def test_a_clock_set_back_keeps_one_version_at_every_moment(memory, clock):
    record = memory.remember("first")
    clock.advance(-5)
    memory.edit(record.id, text="second")
    assert texts(memory.list(as_of=START)) == ["second"]


def test_an_import_keeps_its_own_past(memory, clock, tmp_path):
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", [{"text": "old", "created_at": "2025-01-01"}]))
    (event,) = memory.history()
    assert (event.at, event.effective_at.year, event.source) == (
        START,
        2025,
        str(tmp_path.resolve() / "a.jsonl"),
    )
    assert memory.list(as_of="2025-01-02")[0].fidelity == 1
    assert memory.list()[0].fidelity < 0.2


def test_recalls_after_the_moment_do_not_show(memory, clock):
    record = memory.remember("heron")
    clock.advance(100)
    memory.recall("heron")
    then = memory.show(record.id, as_of=START + timedelta(51))
    assert (then.recall_count, round(then.fidelity, 3)) == (0, 0.5)


def test_an_old_revision_can_be_restored(store, memory):
    record = memory.remember("first", title="One")
    memory.edit(record.id, text="second", title="", secrecy="secret")
    restored = editing.restore_revision(store, record.id, 1).record
    assert (restored.text, restored.title, restored.revision, restored.secrecy) == (
        "first",
        "One",
        3,
        "secret",
    )
    with pytest.raises(NotFoundError, match="no revision 9"):
        editing.restore_revision(store, record.id, 9)
