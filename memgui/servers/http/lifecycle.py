"""/v1/lifecycle: clean-ups, decay, forgetting and archives. Counts say what really changed."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from uuid import UUID

from msgspec import Meta, Raw, Struct, json
from msgspec.structs import replace

from memgui.access import agent_exports, http_operator
from memgui.errors import InvalidInputError, PassphraseError
from memgui.formats.cma.schema import Count
from memgui.formats.entries import Skip
from memgui.memories import forget
from memgui.memories.tick import tick
from memgui.model import PROPOSAL_KINDS, Layer, RecallMode, Secrecy
from memgui.proposals.consolidate import Strategy, consolidate
from memgui.proposals.dream import dream
from memgui.proposals.filing import RunResult
from memgui.servers.http.routing import ApiError, Call, Routes
from memgui.servers.http.shapes import Range, between
from memgui.store import config
from memgui.transfer import exporting, importing
from memgui.transfer.plan import Resolution
from memgui.util import files

routes = Routes()
Bytes = list[Annotated[int, Meta(ge=0, le=255)]]


class Consolidate(Struct):
    strategy: Strategy = "incremental"
    min_age_hours: Annotated[float, Meta(ge=0, le=400_000)] = 24
    min_access_count: Count = 3
    dry_run: bool = False


class Proposed(Struct, kw_only=True):
    proposals_created: int
    """What now waits for review; in a dry run, what would."""
    proposals_by_kind: dict[str, int]
    semantic_nodes_created: int


class Consolidated(Proposed, kw_only=True):
    records_processed: int
    records_migrated: int
    records_compressed: int
    records_pruned: int


class DecayTick(Struct):
    tick_duration_seconds: Count | None = None


class Ticked(Struct):
    records_updated: int
    records_below_threshold: int
    records_pruned: int


class DreamTick(Struct):
    session_id: str | None = None
    dry_run: bool = False
    max_groups: Count = 10
    include_private_scratch: bool = False
    include_sealed: bool = False
    promote_semantic: bool = True
    secrecy_levels: list[Secrecy] | None = None


class Dreamed(Proposed, kw_only=True):
    groups_processed: int
    raw_records_processed: int
    episodic_summaries_created: int


class SetMode(Struct):
    mode: RecallMode
    scope: list[Layer] | None = None


class Forget(Struct, forbid_unknown_fields=True):
    """A selector that is misspelt must not widen what is erased, so unknown fields are refused."""

    confirm: bool = False
    record_ids: list[UUID] | None = None
    store: Layer | None = None
    temporal_range: Range | None = None
    cascade: bool = False
    header: dict[str, Any] | None = None


class Forgotten(Struct):
    records_deleted: int
    journal_entries_deleted: int
    records_held: int
    erasure_pending: bool


class Export(Struct):
    format: Literal["cma", "jsonl"] = "cma"
    stores: list[Layer] | None = None
    include_raw_journal: bool = False
    encrypt: bool = False
    encryption_key: str | None = None
    include: list[Literal["secret", "sealed", "private_scratch"]] = []


class Archive(Struct):
    archive_id: str
    size_bytes: int
    record_count: int
    left_out: int
    masked: int
    checksum: str
    archive_data: Bytes


class Import(Struct):
    archive_data: Bytes
    strategy: importing.Strategy = "merge"
    conflict_resolution: Resolution = "keep_newer"
    decryption_key: str | None = None


class Imported(Struct):
    records_imported: int
    records_archived: int
    records_masked: int
    """How many came in with a mask in place of a credential."""
    skipped: list[Skip]


def _applied(call: Call, found: RunResult) -> Counter[str]:
    """What `review.auto_approve` has changed, counted from the events themselves."""
    counts = Counter[str]()
    for event in http_operator.events_of(call.store, found.step):
        before, after = event.before, event.after
        if after and not before:
            counts[f"new {after.layer}"] += 1
        elif before and after:
            counts["migrated" if before.layer != after.layer else event.action] += 1
    return counts


@routes.on("POST", "/v1/lifecycle/consolidate")
def lifecycle_consolidate(call: Call, request: Consolidate) -> Consolidated:
    """Look for duplicates, conflicts and episodes to promote, and file proposals."""
    found = consolidate(
        call.store,
        request.strategy,
        min_age_hours=request.min_age_hours,
        min_access_count=request.min_access_count,
        dry_run=request.dry_run,
    )
    applied = _applied(call, found)
    return Consolidated(
        records_processed=found.checked,
        records_migrated=applied["migrated"],
        records_compressed=applied["merge"],
        records_pruned=applied["retract"],
        semantic_nodes_created=applied["new semantic"],
        proposals_created=max(0, found.created - found.approved),
        proposals_by_kind=found.counts,
    )


@routes.on("POST", "/v1/lifecycle/decay-tick")
def lifecycle_decay_tick(call: Call, request: DecayTick) -> Ticked:
    """Archive what has expired, and count what has faded since the last tick."""
    done = tick(call.store)
    return Ticked(done.expired, done.faded, done.expired)


@routes.on("POST", "/v1/lifecycle/dream-tick")
def lifecycle_dream_tick(call: Call, request: DreamTick) -> Dreamed:
    """Propose summaries of the journal."""
    found = dream(
        call.store,
        request.session_id,
        max_groups=request.max_groups,
        secrecy_levels=request.secrecy_levels or ("public", "sensitive"),
        include_private_scratch=request.include_private_scratch,
        include_sealed=request.include_sealed,
        promote_semantic=request.promote_semantic,
        dry_run=request.dry_run,
    )
    applied = _applied(call, found)
    summaries = [proposal for proposal in found.proposals if PROPOSAL_KINDS[proposal.kind].summarises]
    return Dreamed(
        groups_processed=len(summaries),
        raw_records_processed=sum(len(one.entry_ids) for one in summaries),
        episodic_summaries_created=applied["new episodic"],
        semantic_nodes_created=applied["new semantic"],
        proposals_created=max(0, found.created - found.approved),
        proposals_by_kind=found.counts,
    )


@routes.on("PUT", "/v1/lifecycle/mode")
def lifecycle_mode(call: Call, request: SetMode) -> None:
    """Set the recall mode of some layers, or of all."""
    config.save(call.store, {f"mode.{layer}": request.mode for layer in request.scope or get_args(Layer)})


@routes.on("DELETE", "/v1/lifecycle/forget")
def lifecycle_forget(call: Call, request: Forget) -> Forgotten:
    """Erase for good. The selectors narrow each other."""
    if not request.confirm:
        raise ApiError(400, "FORGET_UNCONFIRMED", "Forgetting cannot be undone. Send confirm: true.")
    ids = None if request.record_ids is None else list(map(str, request.record_ids))
    query = forget.selection({"layer": request.store} | between(request.temporal_range))
    gone, held = http_operator.erase(call.store, ids, query, cascade=request.cascade)
    return Forgotten(gone.records_deleted, gone.journal_entries_deleted, held, gone.erasure_pending)


def _as_numbers(path: Path) -> Any:
    """A file as a JSON array, made in pieces: as one list it would take eight times its size."""
    with path.open("rb") as file:
        pieces = [json.encode(list(chunk))[1:-1] for chunk in iter(lambda: file.read(1 << 20), b"")]
    return Raw(b"[%b]" % b",".join(pieces))


@routes.on("POST", "/v1/lifecycle/export")
def lifecycle_export(call: Call, request: Export) -> Archive:
    """A CMA archive. With a key it is encrypted, and holds the secrets too."""
    if request.encrypt and request.encryption_key is None:
        raise InvalidInputError("encrypt needs an encryption_key.")
    selection = exporting.select("cma", {}, journal=request.include_raw_journal, reveal=request.include)
    selection = replace(selection, layers=tuple(request.stores or ()))
    with agent_exports.scratch_file(call.store, "archive.cma") as path:
        made = exporting.export(call.store, path, "cma", selection, passphrase=request.encryption_key)
        data = _as_numbers(path)
    return Archive(
        made.archive_id, made.size_bytes, made.record_count, made.left_out, made.masked, made.checksum, data
    )


@routes.on("POST", "/v1/lifecycle/import")
def lifecycle_import(call: Call, request: Import) -> Imported:
    """Import a CMA archive, as one step that can be undone."""
    with agent_exports.scratch_file(call.store, "archive.cma") as path:
        with files.create_private(path) as file:
            file.write(bytes(request.archive_data))
        try:
            done = importing.import_paths(
                call.store,
                [path],
                "cma",
                request.conflict_resolution,
                strategy=request.strategy,
                passphrase=request.decryption_key,
            )
        except (InvalidInputError, PassphraseError) as error:
            raise ApiError(409, "IMPORT_CONFLICT", str(error)) from None
    return Imported(done.imported + done.updated, done.archived, done.masked, done.skipped)
