"""Puts stored versions of a source's files back on disk: after a wipe, or on a new computer."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import astuple, replace

from memgui import phrases
from memgui.errors import ConflictError, InvalidInputError, NotFoundError
from memgui.formats.agents import FORMATS
from memgui.model import Outcome
from memgui.progress import SILENT, Progress
from memgui.sources import discovery, linking, reading, staging, symlinks, syncing
from memgui.sources.staging import FileEdit
from memgui.store import file_versions, links
from memgui.store.database import Store
from memgui.store.file_versions import Version
from memgui.store.links import File, Link
from memgui.store.transaction import Transaction

_LISTED_AT_MOST = 500


class Return(Struct, frozen=True):
    """What putting back would do to one source."""

    link: Link
    files: list[FileEdit]
    symlinks: dict[Path, str]
    """Each with its target."""


class Listed(Struct, frozen=True):
    path: str
    version: Version


def versions(store: Store, path: Path) -> list[Listed]:
    """The latest versions of a source's files, or of one file."""
    found = linking.find(store, path, paused_inside=True)
    with store.read() as tx:
        files = {one.id: one.path for link in found for one in _chosen(tx, link, path)}
        return [Listed(files[one.source_id], one) for one in file_versions.of(tx, files, _LISTED_AT_MOST)]


def _chosen(tx: Transaction, link: Link, path: Path) -> list[File]:
    files = links.files_of(tx, link.id)
    return [one] if (one := files.get(str(discovery.normal(path)))) else list(files.values())


def preview(
    store: Store, path: Path, version: int | None = None, *, progress: Progress = SILENT
) -> list[Return]:
    """By default the files as they were before they were wiped or went missing."""
    syncing.sync(store, [one.id for one in linking.find(store, path, paused_inside=True)], progress=progress)
    found = []
    for link in linking.find(store, path, paused_inside=True):
        if link.format not in FORMATS or (form := FORMATS[link.format]).rewrite is None:
            continue
        with store.read() as tx:
            files = {one.id: one.path for one in _chosen(tx, link, path)}
            wanted = _wanted(tx, link, files, version)
        edits = []
        for one in wanted:
            target = Path(files[one.source_id])
            # A backup can name any path, so only what such a source could have is written.
            if not (target.is_absolute() and reading.belongs(form, Path(link.path), target)) or (
                form.name == "mcp-memory" and target.suffix not in (".json", ".jsonl")
            ):
                raise InvalidInputError(
                    f"{target} is no file of this source here. Say where the source is now."
                )
            store.refuse_own_file(target)
            if (now := reading.content(target)).text != one.content.text:
                content = one.content if now.text is None else replace(one.content, mode=now.mode)
                edits.append(FileEdit(str(target), now, content))
        texts = {Path(path): None for path in files.values()} | {
            Path(one.path): one.after.text for one in edits
        }
        lacking = version is None and (link.paused or link.problem or link.lost)
        found.append(Return(link, edits, symlinks.missing(link, texts) if lacking else {}))
    if not found:
        raise InvalidInputError(f"memgui only reads {path}, so it puts nothing back there.")
    return found


def _wanted(tx: Transaction, link: Link, files: dict[int, str], version: int | None) -> list[Version]:
    if version is not None:
        chosen = file_versions.get(tx, version)
        if chosen is None or chosen.source_id not in files or chosen.content.text is None:
            raise NotFoundError(f"This source has no file version {version} to put back.")
        return [chosen]
    latest = file_versions.latest(tx, files)
    wanted = dict(latest) if link.paused or link.problem else {}
    if link.lost:
        whole = file_versions.latest(tx, files, link.whole_at)
        for later in file_versions.of(tx, whole):
            before = whole[later.source_id]
            if later.id > before.id and len(later.content.text or "") < len(before.content.text or ""):
                wanted[later.source_id] = before
    if not wanted and len(files) == 1:
        wanted = {one.source_id: one for one in file_versions.of(tx, files, 2)[1:]}
    return [one for one in wanted.values() if one.content.text is not None]


def put_back(store: Store, shown: list[Return], *, progress: Progress = SILENT) -> Outcome:
    """Write what a preview showed, and follow the source again. What it replaces is kept as a version."""
    staging.refuse_unless_person(store)
    relinked = 0
    with syncing.exclusive(store, progress):
        for link, edits, aliases in map(astuple, shown):
            progress.report(f"Putting back {Path(link.path).name}")
            with store.write() as tx:
                if (now := links.get(tx, link.id)) is None or now.path != link.path:
                    raise ConflictError(
                        f"{link.path} was moved or unlinked meanwhile, so nothing was put back."
                    )
                files = links.files_of(tx, link.id)
                replaced = {files[one.path].id: one.before for one in edits if one.before.text is not None}
                wanted = {
                    files[one.path].id: one.after
                    for one in edits
                    if link.paused and one.before.text is not None
                }
                file_versions.keep(tx, replaced, set())
                file_versions.keep(tx, wanted, set())  # still the latest, should the write fail
            relinked += symlinks.make(aliases)
            if edits := [one for one in edits if reading.content(Path(one.path)).text != one.after.text]:
                staging.write(store, link, edits, {}, "Put files back")
            with store.write() as tx:
                links.change(tx, link.id, paused=0, lost=0, whole_at=None)
            syncing.sync_one(store, link.id)
    total = sum(len(one.files) for one in shown)
    done = [
        phrases.count(number, noun)
        for number, noun in ((total, "file"), (relinked, "symbolic link"))
        if number
    ]
    return Outcome(f"Put {' and '.join(done)} back." if done else "The files are as they should be.")
