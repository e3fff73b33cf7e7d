"""Whether a memory and its file agree, and if not, whether that is the user's doing."""

from collections.abc import Iterable

from memgui.formats.entries import fingerprint
from memgui.formats.markdown.regrouping import Known
from memgui.model import EXPIRED, TOPIC_SEPARATOR, UNDONE, Actor, Event, Record
from memgui.store.erase.redaction import REDACTED
from memgui.store.records import history
from memgui.store.sources.linked import Placement
from memgui.store.sources.source_files import REPLACED
from memgui.store.transaction import Transaction

ABSENT = 0
# Nobody looked at such a memory and said that its agent should lose it.
_NOT_CHOSEN = (EXPIRED, UNDONE, REPLACED, "session ended")


def wanted(record: Record | None, path: str) -> Record | None:
    """The memory, if this file should have it."""
    belongs = record and not record.archived_reason and record.source and record.source.path == path
    return record if belongs else None


def state(record: Record | None, path: str, *, whole: bool) -> int:
    """A hash of all of a memory that this file can hold."""
    if (record := wanted(record, path)) is None:
        return ABSENT
    return fingerprint([record.text, record.title if whole else None]) or 1


def waiting(tx: Transaction, placed: Placement, record: Record | None, path: str) -> Event | bool:
    """The person's change that the file has yet to get, if there is one. True for a forgotten memory."""
    if record is None:
        return bool(placed.present)
    if state(record, path, whole=placed.whole) == placed.agreed:
        return False
    if record.legal_hold or record.archived_reason in _NOT_CHOSEN:
        return False
    for event in history.of_record(tx, record.id):
        before, after = event.before, event.after
        if event.seq <= placed.seq or before is None or after is None:
            break
        by_person = Actor(event.actor, event.tool).is_person
        said = [
            (version.text, version.title if placed.whole else None, version.archived_reason)
            for version in (before, after)
        ]
        moved = (before.source and before.source.path) != (after.source and after.source.path)
        # A secret is taken out of the earlier revision too, so the two look alike.
        if said[0] != said[1] or event.reason == REDACTED or (moved and by_person):
            return by_person and event
    return False


def known(shapes: Iterable[int], records: Iterable[Record]) -> Known:
    """The texts that a file is to be split into, and the headings that they stood under."""
    records = list(records)
    headings = {heading for record in records for heading in (record.topic or "").split(TOPIC_SEPARATOR)}
    return Known(set(shapes), headings, any("index_line" in record.metadata for record in records))
