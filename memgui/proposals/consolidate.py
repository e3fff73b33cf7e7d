"""Consolidation: looks through the memories, and files what it finds. It changes none of them."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from memgui import meaning, words
from memgui.model import Query, Record
from memgui.progress import SILENT, Progress
from memgui.proposals import candidates, filing
from memgui.proposals.filing import Found
from memgui.proposals.finders import outdated, pairs, secrets, unused
from memgui.sources import syncing
from memgui.store import carry, journal, proposals, queries, searching, vectors
from memgui.store.database import Store
from memgui.store.findings import Finding, unsettled
from memgui.store.transaction import Transaction

if TYPE_CHECKING:
    from memgui.meaning.space import Space

Strategy = Literal["incremental", "full", "selective"]

_LAST_RUN = "last_consolidation"
# With more changes than this, looking up each one's neighbours is slower than a full pass.
_CHANGED_AT_MOST = 1000
_NEIGHBOURS = 8
_AT_ONCE = 2000


class LastRun(Struct, frozen=True):
    seq: int
    entry: int
    conditions: tuple[str | None, bool, bool]
    """The store's generation, and whether meaning and personal data were on."""
    full_at: datetime


def consolidate(
    store: Store,
    strategy: Strategy = "full",
    query: Query | None = None,
    *,
    min_age_hours: float = 24,
    min_access_count: int = 3,
    dry_run: bool = False,
    approve: bool = False,
    progress: Progress = SILENT,
) -> Found:
    """`incremental` looks at what changed since the last run, `full` at all, `selective` at `query`."""
    query = query or Query()
    selective = query != Query()
    syncing.sync(store, progress=progress)
    meaning.catch_up(store, progress)
    with store.read() as tx:
        space = meaning.space_of(tx)
        conditions = tx.local(carry.GENERATION, str), space is not None, tx.settings.review.personal_data
        last, this = (
            tx.local(_LAST_RUN, LastRun),
            LastRun(tx.last_seq(), journal.last_key(tx), conditions, tx.now),
        )
        changed = None
        if strategy == "incremental" and not selective and last and last.conditions == conditions:
            changed = queries.changed_since(tx, last.seq)
        if changed is not None and last and len(changed) <= _CHANGED_AT_MOST:
            keys, after = _around(tx, changed, space), (last.seq, last.entry)
            this = LastRun(this.seq, this.entry, conditions, last.full_at)
        else:
            keys, after = queries.find(tx, query).keys, (0, 0)
        findings = [
            *unused.promote(tx, query, timedelta(hours=min_age_hours), min_access_count),
            *unused.noise(tx, query),
        ]

    exposed = list(secrets.find(store, after, set(keys) if selective else None, progress))
    exposed = [finding for finding, still in zip(exposed, _are_open(store, exposed), strict=True) if still]
    # Other proposals quote their memories, so one that holds a secret waits until that is settled.
    hidden = {record.id for finding in exposed for record in finding.records}
    records, text_ids = _load(store, sorted(keys), progress)
    records = [record for record in records if record.id not in hidden]
    findings = [finding for finding in findings if hidden.isdisjoint(record.id for record in finding.records)]
    findings += pairs.find(records, text_ids, space, lambda some: _are_open(store, some), progress)
    findings += outdated.find(records, tx.now)

    found = filing.file(
        store, exposed + findings, len(records), dry_run=dry_run, approve=approve, progress=progress
    )
    if not (dry_run or selective):
        with store.write() as tx:
            tx.set_local(_LAST_RUN, this)
    return found


def routine(store: Store, progress: Progress = SILENT) -> Found:
    """What the schedule runs: a full pass about once a day, and only the changes in between."""
    with store.read() as tx:
        last = tx.local(_LAST_RUN, LastRun)
    recent = last is not None and timedelta() <= tx.now - last.full_at < timedelta(hours=20)
    return consolidate(store, "incremental" if recent else "full", progress=progress)


def _are_open(store: Store, findings: list[Finding]) -> list[bool]:
    still_open: set[int] = set()
    for start in range(0, len(findings), _AT_ONCE):
        with store.read() as tx:
            still_open.update(
                id(finding) for finding, *_ in unsettled(tx, findings[start : start + _AT_ONCE])
            )
    return [id(finding) in still_open for finding in findings]


def _load(store: Store, keys: list[int], progress: Progress) -> tuple[list[Record], dict[str, int]]:
    records, text_ids = list[Record](), dict[str, int]()
    for start in range(0, len(keys), _AT_ONCE):
        progress.report("Reading the memories", start / len(keys))
        with store.read() as tx:
            found = queries.by_key(tx, keys[start : start + _AT_ONCE])
            text_ids |= {found[key].id: text_id for key, text_id in vectors.text_ids(tx, list(found)).items()}
        records += [record for record in found.values() if record.state == "active" and not record.legal_hold]
    return records, text_ids


def _around(tx: Transaction, changed: Sequence[int], space: "Space | None") -> Sequence[int]:
    """The changed records with all that they might repeat or contradict."""
    keys = set(changed)
    if space:
        rows = [
            row for text_id in vectors.text_ids(tx, list(changed)).values() for row in space.rows_of(text_id)
        ]
        near: set[int] = set()
        for start in range(0, len(rows), 128):
            for closeness in space.closeness(space.unit(rows[start : start + 128])).T:
                near.update(space.nearest(closeness, candidates.NOTICED_FROM, _NEIGHBOURS * 3))
        keys.update(searching.owners(tx, Query(), near).values())
    for record in queries.by_key(tx, changed).values():
        # The model knows only English, so other scripts go by words in any case.
        if not space or not record.text.isascii():
            telling = sorted(words.terms(record.text[:400]), key=len)[-6:]
            keys.update(
                searching.scored(tx, Query(text=" ".join(telling)), _NEIGHBOURS)[0] if telling else ()
            )
        if record.field:
            keys.update(queries.with_field(tx, record.field, record.topic))
    return list(keys.union(proposals.pending_with(tx, keys)))
