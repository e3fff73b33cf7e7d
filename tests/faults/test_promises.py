"""Random sequences of every operation, with the promises checked after each."""

from contextlib import suppress
from itertools import count

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import memgui
from memgui import editing
from memgui.errors import ConflictError, HeldError, NotFoundError
from memgui.lifecycle.compact import compact
from memgui.model import CLI_USER
from memgui.store.opening import open_store
from tests.support import THOROUGH, change, files_holding, sql

REFUSED = ConflictError, HeldError
picks = st.integers(0, 50)
sayings = st.sampled_from(["Port is 1", "Port is 2", "Tests need Redis", "tests need redis.", None])
has_records = precondition(lambda self: self.known)


def view(records):
    return {one.id: (one.text, one.state, one.retention, one.secrecy, one.tags, one.links) for one in records}


class Life(RuleBasedStateMachine):
    def __init__(self, folder, clock):
        super().__init__()
        self.folder, self.clock = folder, clock
        self.store = open_store(folder / "data" / "memory.db", CLI_USER)
        self.memory = memgui.Memory(self.store)
        self.numbers = count()
        self.known, self.forgotten, self.held, self.moments = [], set(), {}, {}
        self.saved = self.exported = None

    def teardown(self):
        self.store.close()

    def one(self, pick):
        return self.known[pick % len(self.known)]

    def now(self, **when):
        return view(self.memory.list(state="all", **when))

    def unique(self):
        return f"zq{next(self.numbers):04}xv"

    @rule(text=sayings, retention=st.sampled_from(["standard", "forever", "session"]), secret=st.booleans())
    def remember(self, text, retention, secret):
        secrecy = "secret" if secret else "public"
        self.known.append(
            self.memory.remember(text or self.unique(), retention=retention, secrecy=secrecy).id
        )

    @has_records
    @rule(pick=picks, text=sayings, act=st.sampled_from(["edit", "archive", "unarchive", "retain"]))
    def change_and_take_back(self, pick, text, act):
        self.memory.tick()
        record_id, before, seq = self.one(pick), self.now(), self.seq()
        with suppress(*REFUSED):
            if act == "edit":
                self.memory.edit(record_id, text=text or self.unique())
            else:
                getattr(self.memory, act)(record_id, *["forever"] * (act == "retain"))
        if self.seq() > seq:
            self.undo_and_redo(before)

    def undo_and_redo(self, before):
        after = self.now()
        self.memory.undo()
        assert self.now() == before
        self.memory.redo()
        assert self.now() == after

    @rule(pick=picks, approving=st.booleans())
    def review(self, pick, approving):
        self.memory.tick()
        before = self.now()
        self.memory.consolidate()
        waiting = self.memory.proposals()
        self.memory.consolidate()
        assert (self.now(), self.memory.proposals()) == (before, waiting)
        if waiting and approving:
            proposal = waiting[pick % len(waiting)]
            self.memory.approve(proposal.id, keep=proposal.record_ids[pick % len(proposal.record_ids)])
            self.undo_and_redo(before)
        elif waiting:
            self.memory.reject(waiting[0].id)
            assert self.now() == before

    @has_records
    @rule(pick=picks)
    def hold_or_release(self, pick):
        record = self.memory.show(self.one(pick))
        if self.held.pop(record.id, None):
            change(self.store, editing.releasing(), record)
        else:
            self.held |= view([self.memory.hold(record.id)])

    @rule(backwards=st.booleans())
    def undo_or_redo(self, backwards):
        with suppress(*REFUSED, NotFoundError):
            self.memory.undo() if backwards else self.memory.redo()

    @rule(days=st.sampled_from([0.5, 2, 400]))
    def wait(self, days):
        lasting = [one.id for one in self.memory.list() if one.retention != "session"]
        self.clock.advance(days)
        self.memory.tick()
        compact(self.store)
        assert {one.id for one in self.memory.list()} >= set(lasting)

    @rule()
    def recall(self):
        before, seq = self.now(), self.seq()
        self.memory.recall("port redis")
        assert (self.now(), self.seq()) == (before, seq)

    @has_records
    @rule(pick=picks)
    def forget(self, pick):
        record = self.memory.show(self.one(pick))
        with suppress(HeldError):
            going = self.memory.forget(record.id).ids
            self.memory.forget(record.id, confirm=True)
            self.forgotten.update(going)
            self.known = [one for one in self.known if one not in going]
            if record.text.startswith("zq"):
                assert files_holding(self.store.path.parent, record.text) == []

    @rule()
    def export_or_import(self):
        if self.exported:
            self.memory.import_files(self.exported, conflict_resolution="keep_imported")
            self.known, self.exported = list(self.now()), None
        elif self.memory.list():
            self.exported = self.folder / f"{self.unique()}.jsonl"
            self.memory.export(self.exported, "jsonl", include=["secret"])

    @rule()
    def back_up_or_restore(self):
        if not self.saved:
            self.saved = self.memory.backup(self.folder / "backups", "passphrase"), set(self.known)
            return
        (file, ids), self.saved = self.saved, None
        with suppress(HeldError):
            self.memory.restore(file, "passphrase", confirm=True)
            self.known, self.moments = list(self.now()), {}
            assert set(self.known) >= ids - self.forgotten
            self.held |= view(
                one for one in self.memory.list(state="all") if one.legal_hold and one.id not in self.held
            )

    def seq(self):
        with self.store.read() as tx:
            return tx.last_seq()

    @invariant()
    def promises_hold(self):
        now = self.now()
        assert now.keys() == set(self.known)
        assert self.forgotten.isdisjoint(now)
        assert now.items() >= self.held.items()
        for record in self.memory.list():
            assert record.id in [hit.id for hit in self.memory.search(record.text, limit=None)]
        assert sql(self.store.path, "PRAGMA quick_check") == [("ok",)]

    @invariant()
    def the_past_stays_as_it_was(self):
        self.moments.setdefault(self.seq(), {key: one[0] for key, one in self.now().items()})
        for seq, then in list(self.moments.items())[1::3]:
            seen = {key: one[0] for key, one in self.now(as_of=seq).items()}
            assert seen == {key: text for key, text in then.items() if key not in self.forgotten}


def test_the_promises_hold_through_any_sequence_of_operations(tmp_path_factory, clock):
    run_state_machine_as_test(
        lambda: Life(tmp_path_factory.mktemp("life"), clock),
        # Shrinking a failure would take many minutes.
        settings=settings(
            max_examples=150 if THOROUGH else 8, stateful_step_count=30, phases=[Phase.generate]
        ),
    )
