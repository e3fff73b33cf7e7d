"""Random sequences of every operation, with the promises checked after each."""

from contextlib import suppress
from datetime import timedelta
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
from memgui.access import agent_reads, agent_writes, identity
from memgui.errors import ConflictError, HeldError, NotFoundError
from memgui.memories import browsing, editing
from memgui.memories.compact import compact
from memgui.memories.recall import still_true
from memgui.model import CLI_USER
from memgui.proposals.dream import cleanup_sessions
from memgui.proposals.review import deciding
from memgui.store.opening import open_store
from tests.support import THOROUGH, change, files_holding, write

REFUSED = ConflictError, HeldError
picks = st.integers(0, 50)
sayings = st.sampled_from(["Port is 1", "Port is 2", "Tests need Redis", "tests need redis.", None])
has_records = precondition(lambda self: self.known)
CHANGES = ["edit", "archive", "unarchive", "retain", "conceal", "link", "attach", "revert"]


def view(records):
    return {
        one.id: (one.text, one.state, one.retention, one.secrecy, one.tags, one.links, one.attachments)
        for one in records
    }


class Life(RuleBasedStateMachine):
    """The model: which memories exist, which are forgotten or held, and what each moment looked like."""

    def __init__(self, folder, clock):
        super().__init__()
        self.folder, self.clock = folder, clock
        self.open()
        self.numbers = count()
        self.known, self.forgotten, self.held, self.moments, self.days = [], set(), {}, {}, {}
        self.saved = self.exported = None
        self.file = folder / "shop" / "MEMORY.md"

    def open(self):
        self.store = open_store(self.folder / "data" / "memory.db", CLI_USER)
        self.memory, self.agent = (
            memgui.Memory(self.store),
            self.store.acting_as(identity.client("coder", "mcp")),
        )

    def teardown(self):
        self.store.close()

    def one(self, pick):
        return self.known[pick % len(self.known)]

    def now(self, **when):
        return view(self.memory.list(state="all", **when))

    def unique(self):
        return f"zq{next(self.numbers):04}xv"

    def seq(self):
        with self.store.read() as tx:
            return tx.last_seq()

    def take_in_new(self):
        """After an operation that may add memories, and must erase none."""
        self.known += sorted(
            self.now().keys() - set(self.known), key=lambda one: self.memory.history(one)[0].seq
        )

    def undo_and_redo(self, before):
        after = self.now()
        self.memory.undo()
        undone = self.now()
        assert undone.items() >= before.items()
        assert all(undone[added][1] == "archived" for added in undone.keys() - before.keys())
        self.memory.redo()
        assert self.now() == after

    @rule(
        text=sayings,
        retention=st.sampled_from(["standard", "forever", "session", "expiring"]),
        secret=st.booleans(),
        by_agent=st.booleans(),
    )
    def remember(self, text, retention, secret, by_agent):
        values = {
            "text": text or self.unique(),
            "secrecy": "secret" if secret else "public",
            "session_id": "s",
        }
        expiry = {"expires_at": self.clock.now() + timedelta(1)}
        values |= expiry if retention == "expiring" else {"retention": retention}
        made = (
            agent_writes.remember(self.agent, values).record if by_agent else self.memory.remember(**values)
        )
        self.known.append(made.id)

    @has_records
    @rule(pick=picks)
    def derive(self, pick):
        links = [{"type": "derived_from", "target": self.one(pick)}]
        self.known.append(self.memory.remember(self.unique(), links=links).id)

    @has_records
    @rule(pick=picks, text=sayings, act=st.sampled_from(CHANGES))
    def change_and_take_back(self, pick, text, act):
        self.memory.tick()
        record_id, before, seq = self.one(pick), self.now(), self.seq()
        with suppress(*REFUSED):
            if act == "edit":
                self.memory.edit(record_id, text=text or self.unique())
            elif act == "conceal":
                self.memory.edit(record_id, secrecy="secret")
            elif act == "link":
                if (target := self.one(pick + 1)) != record_id:
                    editing.link(self.store, record_id, target, None)
            elif act == "attach":
                editing.attach(self.store, record_id, [write(self.folder / self.unique(), "bytes")])
            elif act == "revert":
                editing.restore_revision(
                    self.store, record_id, self.memory.history(record_id)[0].after.revision
                )
            else:
                getattr(self.memory, act)(record_id, *["forever"] * (act == "retain"))
        if self.seq() > seq:
            self.undo_and_redo(before)

    @has_records
    @rule(pick=picks, archiving=st.booleans())
    def an_agent_changes(self, pick, archiving):
        self.memory.tick()
        record, before = self.memory.show(self.one(pick)), self.now()
        with suppress(*REFUSED, NotFoundError):
            if archiving:
                agent_writes.archive(self.agent, record.id)
            else:
                agent_writes.update(self.agent, record.id, {"text": self.unique()})
        if record.origin == "user" or record.secrecy == "secret":
            assert self.now() == before
        elif self.now() != before:
            self.memory.undo(self.memory.history(record.id)[-1].step)
            assert self.now() == before

    def find_clean_ups(self, **options):
        self.memory.consolidate(**options)
        self.memory.dream(**options)
        cleanup_sessions(self.store, **options)

    @rule(pick=picks, decision=st.sampled_from(["approve", "reject", "reopen"]))
    def review(self, pick, decision):
        self.memory.sources().sync()
        self.memory.tick()
        self.take_in_new()
        before = self.now()
        self.find_clean_ups()
        waiting = self.memory.proposals()
        self.find_clean_ups()
        assert (self.now(), self.memory.proposals()) == (before, waiting)
        if not waiting:
            return
        proposal = waiting[pick % len(waiting)]
        if decision == "approve":
            ids = proposal.record_ids if proposal.kind in ("duplicate", "conflict", "similar") else [None]
            self.memory.approve(proposal.id, keep=ids[pick % len(ids)])
            self.undo_and_redo(before)
            self.take_in_new()
            return
        self.memory.reject(proposal.id)
        self.find_clean_ups()
        assert (proposal.kind, proposal.record_ids, proposal.entry_ids) not in [
            (one.kind, one.record_ids, one.entry_ids) for one in self.memory.proposals()
        ]
        if decision == "reopen":
            deciding.reopen(self.store, proposal.id)
            assert proposal in self.memory.proposals()
        assert self.now() == before

    @rule()
    def approve_unattended(self):
        self.memory.sources().sync()
        forever = view(self.memory.list(retention="forever"))
        self.find_clean_ups(approve=True)
        assert self.now().items() >= forever.items()
        self.take_in_new()

    @rule(by_agent=st.booleans())
    def talk_and_end_the_session(self, by_agent):
        self.memory.sources().sync()
        said = f"We decided to move the billing service to {self.unique()} in March."
        agent_writes.journal(self.agent, [{"text": said, "session_id": "s"}])
        active = self.memory.list()
        (memgui.Memory(self.agent) if by_agent else self.memory).end_session("s")
        for one in active:
            if one.retention != "session" or one.legal_hold or (by_agent and one.origin == "user"):
                assert self.memory.show(one.id).state == "active"
            elif not by_agent and one.session_id == "s":
                assert self.memory.show(one.id).state == "archived"
        self.take_in_new()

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

    @rule(days=st.sampled_from([0.5, 2, 400, -30]))
    def wait(self, days):
        self.memory.tick()
        lasting = [one.id for one in self.memory.list() if one.retention != "session" and not one.expires_at]
        self.days[self.clock.now()] = self.now()
        if self.clock.advance(days) <= max(self.days):  # what happens now is dated before those moments
            self.days = {moment: then for moment, then in self.days.items() if moment < self.clock.now()}
        self.memory.tick()
        compact(self.store)
        assert {one.id for one in self.memory.list()} >= set(lasting)

    @rule()
    def restart(self):
        before = self.now()
        self.store.close()
        self.open()
        assert self.now() == before

    @has_records
    @rule(pick=picks)
    def look_and_recall(self, pick):
        def counts():
            return {one.id: one.recall_count for one in self.memory.list(state="all")}

        before, seq, unused = self.now(), self.seq(), counts()
        self.memory.search("port redis")
        self.memory.show(self.one(pick))
        assert counts() == unused
        used = {one.id for one in self.memory.recall("port redis") if not one.legal_hold}
        assert all(counts()[one] == unused[one] + 1 for one in used)
        still_true(self.store, browsing.keys_of(self.store, [self.one(pick)]))
        assert (self.now(), self.seq()) == (before, seq)

    @has_records
    @rule(pick=picks, cascade=st.booleans())
    def forget(self, pick, cascade):
        record, before = self.memory.show(self.one(pick)), self.memory.list(state="all")
        with suppress(HeldError):
            preview = self.memory.forget(record.id, cascade=cascade)
            self.memory.forget(record.id, cascade=cascade, confirm=True)
            self.forgotten.update(preview.ids)
            self.known = [one for one in self.known if one not in preview.ids]
            for one in (one for one in before if cascade and not one.legal_hold):
                sources = {link.target for link in one.links if link.type == "derived_from"}
                assert record.id not in sources or one.id in preview.ids
            if record.text.startswith("zq") and not preview.remains.records:
                assert files_holding(self.store.path.parent, record.text) == []

    @rule(strategy=st.sampled_from(["merge", "replace"]), form=st.sampled_from(["jsonl", "cma"]))
    def export_or_import(self, strategy, form):
        if self.exported:
            file, self.exported = self.exported, None
            self.memory.import_files(file, strategy=strategy, conflict_resolution="keep_imported")
            self.take_in_new()
        elif self.memory.list():
            self.exported = self.folder / f"{self.unique()}.{form}"
            self.memory.export(self.exported, form, include=["secret"])
            self.take_in_new()

    @rule(from_here=st.booleans())
    def link_sync_or_write_back(self, from_here):
        sources = self.memory.sources()
        linked = [one for one in self.memory.list() if one.linked and not one.legal_hold]
        if not self.file.exists():
            write(self.file, "- Tests need Redis\n")
        if not sources.list():
            sources.add(self.file)
        elif sources.list()[0].state == "paused":
            sources.resume(self.file)
        elif from_here and linked:
            self.memory.edit(linked[0].id, text=(text := self.unique()))
            (draft,) = sources.write_back(linked[0].id)
            assert draft.stuck or text in self.file.read_text()
        else:
            write(self.file, f"{self.file.read_text()}- {(text := self.unique())}\n")
            sources.sync()
            assert self.memory.search(text)
        self.take_in_new()

    @rule()
    def back_up_or_restore(self):
        if not self.saved:
            file = self.memory.backup(self.folder / "backups", "passphrase")
            self.take_in_new()
            self.saved = file, set(self.known)
            return
        (file, ids), self.saved = self.saved, None
        self.memory.restore(file, "passphrase", confirm=True)
        restored = self.now()
        assert restored.keys() >= ids - self.forgotten
        self.known, self.moments, self.days = [one for one in self.known if one in restored], {}, {}
        self.take_in_new()
        self.held |= view(one for one in self.memory.list(state="all", held=True) if one.id not in self.held)

    @invariant()
    def promises_hold(self):
        records = self.memory.list(state="all")
        now = view(records)
        assert now.keys() == set(self.known)
        assert self.forgotten.isdisjoint(now)
        assert now.items() >= self.held.items()
        assert all(one.fidelity == 1 for one in records if one.retention == "forever" or one.legal_hold)
        for record in self.memory.list():
            assert record.id in [hit.id for hit in self.memory.search(record.text, limit=None)]
        assert all(one.secrecy != "secret" for one in agent_reads.page(self.agent, {"state": "all"}, 1000)[0])
        logged = {one.record_id: one.after.text for one in self.memory.history() if one.after}
        assert logged == {key: one[0] for key, one in now.items()}
        assert self.store.is_sound()

    @invariant()
    def the_past_stays_as_it_was(self):
        def lasting(records):
            """Without the state, which time alone changes."""
            return {key: one[:1] + one[2:] for key, one in records.items() if key not in self.forgotten}

        self.moments.setdefault(self.seq(), self.now())
        for seq, then in list(self.moments.items())[1::3]:
            assert lasting(self.now(as_of=seq)) == lasting(then)
        for moment, then in self.days.items():
            # What is imported later keeps its own past, and so can be there too.
            seen = lasting(self.now(as_of=moment))
            assert all(seen[key][0] == one[0] for key, one in lasting(then).items() if key in seen)


def test_the_promises_hold_through_any_sequence_of_operations(tmp_path_factory, clock):
    run_state_machine_as_test(
        lambda: Life(tmp_path_factory.mktemp("life"), clock),
        # Shrinking a failure would take many minutes.
        settings=settings(
            max_examples=150 if THOROUGH else 3, stateful_step_count=30, phases=[Phase.generate]
        ),
    )


def test_one_life_with_every_operation(tmp_path, clock):
    """A few random sequences might leave one out."""
    tour = [
        *[("remember", "Tests need Redis", "standard", False, True)] * 3,
        ("remember", None, "session", True, False),
        ("review", 0, "reopen"),
        ("review", 0, "approve"),
        ("back_up_or_restore",),
        ("export_or_import", "merge", "cma"),
        *(("change_and_take_back", 0, None, act) for act in CHANGES),
        ("derive", 3),
        ("remember", None, "expiring", False, True),
        ("an_agent_changes", 5, False),
        ("hold_or_release", 1),
        ("look_and_recall", 0),
        ("talk_and_end_the_session", True),
        ("approve_unattended",),
        *(("link_sync_or_write_back", from_here) for from_here in (False, False, True)),
        ("wait", 2),
        ("restart",),
        ("undo_or_redo", True),
        ("forget", 3, True),
        ("export_or_import", "replace", "cma"),
        ("back_up_or_restore",),
    ]
    assert {name for name, *_ in tour} == {one.function.__name__ for one in Life.setup_state().rules}
    life = Life(tmp_path, clock)
    for name, *arguments in tour:
        getattr(life, name)(*arguments)
        life.promises_hold()
        life.the_past_stays_as_it_was()
    life.teardown()
    assert len(life.forgotten) == 2
