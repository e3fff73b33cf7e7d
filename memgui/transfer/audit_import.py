"""Importing an audit export: an empty store takes over the history in it."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from memgui.domain import masks
from memgui.errors import InvalidInputError
from memgui.formats import audit
from memgui.formats.audit import AuditHeader, Logged, Use
from memgui.formats.entries import Blobs, Skip
from memgui.formats.text import open_text
from memgui.model import Record
from memgui.store.database import Store
from memgui.store.erase import erased_secrets, tombstones
from memgui.store.erase.erased_secrets import TEXT_FIELDS
from memgui.store.erase.tombstones import Said
from memgui.store.query import queries
from memgui.store.records import attachments, audit_import
from memgui.store.records.steps import OpenStep
from memgui.store.records.write import Replayed
from memgui.transfer.inputs import ticker
from memgui.transfer.tally import DESCRIBED_AT_MOST, Tally

_CHECKED_AT_ONCE = 1000


class Handover:
    """The history in an audit export, on its way into the store.

    Making one reads and checks the whole file.
    """

    def __init__(self, store: Store, path: Path, tally: Tally, report: Callable[[float], None]) -> None:
        self._path, self._report = path, report
        self._provenance: list[tuple[Any, ...]] = []
        self._emptied: list[Logged] = []
        self._uses: list[Use] = []
        self._begun = False
        self._wanted: set[str] = set()
        self._last_seq = 0
        with store.read() as tx:
            secrets, has_forgotten = erased_secrets.load(tx), tombstones.exist(tx)
            used = audit_import.has_history(tx)
        firsts: dict[str, int] = {}
        shown: dict[str, dict[str, Any]] = {}
        stopped: set[str] = set()
        masked: set[str] = set()
        unchecked: list[Said] = []
        for number, found in self._lines(lambda done: report(done / 2)):
            if isinstance(found, AuditHeader) and found.since:
                raise InvalidInputError(
                    "it covers only the time since a date; a history is taken over from its start"
                )
            if isinstance(found, Use):
                self._uses.append(found)
            elif isinstance(found, Logged):
                self._last_seq = found.seq
                if found.after is None:
                    self._emptied.append(found)
                    continue
                record, _ = audit.record(found.after, number)
                _recalled(found, number)
                firsts.setdefault(record.id, number)
                if len(shown) < DESCRIBED_AT_MOST:
                    shown.setdefault(record.id, {"text": record.text, "secrecy": record.secrecy})
                if masks.count(record):
                    masked.add(record.id)
                said = {name: getattr(record, name) for name in TEXT_FIELDS}
                if secrets.cleaned(said) != said:
                    stopped.add(record.id)
                if has_forgotten:
                    unchecked.append(Said(record.id, record.text, tombstones.in_namespace(record.namespace)))
                if len(unchecked) >= _CHECKED_AT_ONCE:
                    stopped |= _forgotten(store, unchecked)
                    unchecked = []
        stopped |= _forgotten(store, unchecked)
        if used:
            with store.read() as tx:
                if len(queries.keys_of(tx, firsts.keys() - stopped)) < len(firsts) - len(stopped):
                    raise InvalidInputError(
                        "it is an audit export, whose history only an empty store can take over"
                    )
            self._emptied, self._uses = [], []
        for record_id, number in firsts.items():
            where = f"{path.name}, line {number}"
            if record_id in stopped:
                tally.skip(Skip(where, "it was forgotten"))
            elif used:
                tally.unchanged += 1
            else:
                tally.new(where, shown.get(record_id, {"text": ""}))
                self._wanted.add(record_id)
        tally.masked = len(masked & self._wanted)

    def _lines(self, report: Callable[[float], None]) -> Iterator[tuple[int, AuditHeader | Logged | Use]]:
        with open_text(self._path) as stream:
            tick = ticker(stream, report)
            for found in audit.read(stream):
                tick()
                yield found

    def events(self) -> Iterator[tuple[Replayed, Blobs]]:
        """Yield the events to replay, each with the bytes of its attachments."""
        for number, event in self._lines(lambda done: self._report((1 + done) / 2)) if self._wanted else ():
            if isinstance(event, Logged) and event.after:
                record, blobs = audit.record(event.after, number)
                if record.id in self._wanted:
                    self._provenance.append(_provenance(event))
                    recalled = _recalled(event, number)
                    yield (
                        Replayed(
                            event.seq,
                            event.action,
                            event.reason,
                            event.at,
                            event.effective_at,
                            record,
                            recalled,
                        ),
                        blobs,
                    )

    def write(self, step: OpenStep, batch: list[tuple[Replayed, Blobs]]) -> None:
        """Write one batch of `events` to the store."""
        if not self._begun and (batch or self._emptied):
            audit_import.begin(step, self._last_seq)
            self._begun = True
        for attachment, data in (blob for _, blobs in batch for blob in blobs):
            attachments.put(step.tx, attachment, data)
        audit_import.replay(step, [event for event, _ in batch])

    def finish(self, step: OpenStep) -> None:
        """Write who did what, the events without values, and the recalls."""
        self._report(1)  # the last moment at which Cancel leaves nothing
        emptied = list(map(_provenance, self._emptied))
        audit_import.finish(step, self._provenance + emptied, self._emptied, self._uses)


def _forgotten(store: Store, said: list[Said]) -> set[str]:
    with store.read() as tx:
        return {stopped.id or "" for stopped in tombstones.stopping(tx, said)}


def _recalled(event: Logged, line: int) -> Record | None:
    """The version before an event, where it has recall figures that no other line gives."""
    return audit.record(event.before, line)[0] if event.before and event.before.get("recall_count") else None


def _provenance(event: Logged) -> tuple[Any, ...]:
    return event.seq, sys.intern(event.actor), sys.intern(event.tool), event.request_id
