"""What comparing memories with each other reads: their outlines, and which lie near one another."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from sqlalchemy import bindparam, func, or_, select

from memgui.model import DEFAULT_NAMESPACE
from memgui.store.query.filtering import active
from memgui.store.schema import events, fulltext, records, texts
from memgui.store.transaction import GIVEN, Transaction, among, to_json

_COUNTED_AT_MOST = 1000
"""A word that more texts than this have is simply common."""
_OPENING_LENGTH = 60


class RecordOutline(Struct, frozen=True, gc=False):
    """Enough of a record to tell what it should be compared with, at a fifth of the cost of reading it."""

    key: int
    text_id: int
    scope: str
    namespace: str
    kind: str
    topic: str | None
    field: str | None
    session_id: str | None
    title: str | None
    text: str


_FREE = active(records, bindparam("at")) & (records.c.legal_hold == 0)
_WITH_TEXTS = records.join(texts, texts.c.id == records.c.text_id)
_OUTLINES = (
    select(*records.c[RecordOutline.__struct_fields__[:-2]], texts.c.title, texts.c.text)
    .select_from(_WITH_TEXTS)
    .where(records.c.key.in_(GIVEN), _FREE)
    .order_by(records.c.key)
)
_OPENINGS = (
    select(func.substr(texts.c.text, 1, _OPENING_LENGTH))
    .select_from(_WITH_TEXTS)
    .where(records.c.session_id == bindparam("session"), records.c.topic.is_(None), _FREE)
)
_HITS = (
    select(fulltext.c.rowid)
    .where(fulltext.c.fulltext.match(bindparam("expression")))
    .order_by(fulltext.c.rowid.desc())
    .limit(_COUNTED_AT_MOST)
    .subquery()
)
_COUNT = select(func.count()).select_from(_HITS)
_NEWEST = (
    select(records.c.key)
    .join_from(_HITS, events, events.c.seq == _HITS.c.rowid)
    .join(records, (records.c.key == events.c.record) & (records.c.text_id + 0 == _HITS.c.rowid))
    .where(
        _FREE,
        or_(
            bindparam("project").is_(None),
            records.c.namespace.in_([bindparam("project"), DEFAULT_NAMESPACE]),
        ),
    )
    .limit(bindparam("most"))
)


def of(tx: Transaction, keys: Iterable[int]) -> list[RecordOutline]:
    """The outlines of those of these records that are active and not on hold, oldest first."""
    found = tx.execute(_OUTLINES, {"given": to_json(list(keys)), "at": tx.now_micros})
    return [RecordOutline(*row) for row in found.all()]


def openings(tx: Transaction, session: str) -> Sequence[str]:
    """How each of a session's records without a topic begins."""
    return tx.execute(_OPENINGS, {"session": session, "at": tx.now_micros}).scalars().all()


def count_matching(tx: Transaction, expression: str) -> int:
    """How many texts match an FTS5 expression, old revisions and archived records included."""
    return int(tx.execute(_COUNT, {"expression": expression}).scalar_one())


def newest_matching(tx: Transaction, expression: str, project: str | None, most: int) -> Sequence[int]:
    """The keys of the newest matches in that project and the default one; with None, in all."""
    blanks = {"expression": expression, "project": project, "most": most, "at": tx.now_micros}
    return tx.execute(_NEWEST, blanks).scalars().all()


def newest_with_subject_of(tx: Transaction, outline: RecordOutline, most: int) -> Sequence[int]:
    same = (
        records.c[name] == getattr(outline, name) for name in ("field", "topic", "namespace", "scope", "kind")
    )
    found = select(records.c.key).where(*same, _FREE).order_by(records.c.key.desc()).limit(most)
    if outline.scope == "session":
        found = found.where(records.c.session_id == outline.session_id)
    return tx.execute(found, {"at": tx.now_micros}).scalars().all()


def free(tx: Transaction, keys: Iterable[int]) -> list[int]:
    """Those of these keys that have an outline, in order."""
    found = select(records.c.key).where(among(records.c.key, keys), _FREE).order_by(records.c.key)
    return list(tx.execute(found, {"at": tx.now_micros}).scalars())
