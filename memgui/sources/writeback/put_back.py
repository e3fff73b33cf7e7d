"""Puts stored versions of a source's files back on disk: after a wipe, or on a new computer."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from memgui.domain import phrases
from memgui.errors import ConflictError, InvalidInputError, NotFoundError
from memgui.formats.agents import FORMATS
from memgui.formats.text import decode, encode, plain
from memgui.model import Outcome
from memgui.sources import discovery, linking, offered_versions
from memgui.sources.sync import forgotten, reading, scanning, symlinks, syncing
from memgui.sources.writeback import atomic_write
from memgui.sources.writeback.atomic_write import FileEdit
from memgui.store.database import Store
from memgui.store.sources import file_versions, linked
from memgui.store.sources.file_versions import Content, FileVersion
from memgui.store.sources.linked import File, LinkedSource
from memgui.store.transaction import Transaction
from memgui.util.progress import SILENT, Progress

_LISTED_AT_MOST = 500


class Return(Struct, frozen=True):
    """What putting back would do to one source."""

    link: LinkedSource
    files: list[FileEdit]
    """What is written: the files that are missing, and those that the person has picked."""
    symlinks: dict[Path, str]
    """Each with its target."""
    left: list[FileEdit] = []
    """The other files that differ from their stored version. They stay as they are."""
    unreadable: dict[str, str] = {}
    """Files that stay because no version could keep what they hold, each with the reason."""
    versions: dict[str, int] = {}
    """The id of the stored version for each of these files."""

    def picking(self, paths: Collection[str]) -> "Return":
        """The same, with exactly these of its files to be written."""
        offered = [*self.files, *self.left]
        return replace(
            self,
            files=[edit for edit in offered if edit.path in paths],
            left=[edit for edit in offered if edit.path not in paths],
        )


class ListedVersion(Struct, frozen=True):
    path: str
    version: FileVersion


def versions(store: Store, path: Path) -> list[ListedVersion]:
    """The latest versions of a source's files, or of one file."""
    found = linking.find(store, path, paused_inside=True)
    with store.read() as tx:
        files = {file.id: file.path for link in found for file in _chosen(tx, link, path)}
        return [
            ListedVersion(files[version.source_id], version)
            for version in file_versions.of(tx, files, _LISTED_AT_MOST)
        ]


def _chosen(tx: Transaction, link: LinkedSource, path: Path) -> list[File]:
    files = linked.files_of(tx, link.id)
    return [file] if (file := files.get(str(discovery.normal(path)))) else list(files.values())


def preview(
    store: Store,
    path: Path,
    version: int | None = None,
    overwrite: Iterable[Path] = (),
    *,
    progress: Progress = SILENT,
) -> list[Return]:
    """The files as they were before they were wiped or went missing, or one file as in `version`.

    A file with any text in it is left, unless `version` or `overwrite` names it, or a folder that it is in.
    """
    syncing.sync(
        store, [link.id for link in linking.find(store, path, paused_inside=True)], progress=progress
    )
    found = linking.find(store, path, paused_inside=True)
    with store.read() as tx:
        writable = {
            link: {file.id: Path(file.path) for file in _chosen(tx, link, path)}
            for link in found
            if link.format in FORMATS and FORMATS[link.format].rewrite
        }
    if not writable:
        raise InvalidInputError(f"memgui only reads {path}, so it puts nothing back there.")
    every = [file for files in writable.values() for file in files.values()]
    named = {_named(given, path, every) for given in overwrite}
    return [_return(store, link, files, version, named) for link, files in writable.items()]


def _named(given: Path, source: Path, files: list[Path]) -> Path:
    """The file or folder that a name means, from the source's folder or else from the current one."""
    for place in map(discovery.normal, (source.expanduser() / given.expanduser(), given)):
        if any(file.is_relative_to(place) for file in files):
            return place
    raise NotFoundError(f"{given} is none of the linked files of {source}.")


def _return(
    store: Store, link: LinkedSource, files: dict[int, Path], version: int | None, named: set[Path]
) -> Return:
    with store.read() as tx:
        wanted = _wanted(tx, link, files, named) if version is None else [_numbered(tx, files, version)]
    edits, unreadable = list[FileEdit](), dict[str, str]()
    for stored in sorted(wanted, key=lambda stored: files[stored.source_id]):
        _refuse_foreign(store, link, target := files[stored.source_id])
        try:
            now = reading.content(target)
        except InvalidInputError as error:
            unreadable[str(target)] = scanning.reason(error)
            continue
        if now.text != (content := _as_read_now(stored.content)).text:
            edits.append(
                FileEdit(str(target), now, content if now.text is None else replace(content, mode=now.mode))
            )
    texts = dict.fromkeys(files.values()) | {Path(edit.path): edit.after.text for edit in edits}
    lacking = version is None and (link.paused or link.problem or link.lost)
    picked = {
        edit.path
        for edit in edits
        if version is not None or not _lines(edit.before) or _is_among(Path(edit.path), named)
    }
    offered = {str(files[stored.source_id]): stored.id for stored in wanted}
    aliases = symlinks.missing(link, texts) if lacking else {}
    return Return(link, edits, aliases, [], unreadable, offered).picking(picked)


def _is_among(file: Path, named: set[Path]) -> bool:
    return any(map(file.is_relative_to, named))


def _refuse_foreign(store: Store, link: LinkedSource, target: Path) -> None:
    """A backup can name any path, so only what such a source could have is written."""
    form = FORMATS[link.format]
    if not (target.is_absolute() and reading.belongs(form, Path(link.path), target)) or (
        form.suffixes and target.suffix not in form.suffixes
    ):
        raise InvalidInputError(f"{target} is no file of this source here. Say where the source is now.")
    store.refuse_own_file(target)


def _as_read_now(content: Content) -> Content:
    """The same bytes. Release 0.1.0 took some files for Windows-1252 that are not."""
    if content.encoding == "cp1252":
        with suppress(InvalidInputError, UnicodeError):
            return Content(*decode(encode(content.text or "", content.encoding)), content.mode)
    return content


def _lines(content: Content) -> set[str]:
    return set(filter(None, map(str.strip, plain(content.text or "").split("\n"))))


def _numbered(tx: Transaction, files: dict[int, Path], version: int) -> FileVersion:
    chosen = file_versions.get(tx, version)
    if chosen is None or chosen.source_id not in files or chosen.content.text is None:
        raise NotFoundError(f"This source has no file version {version} to put back.")
    return chosen


def _wanted(
    tx: Transaction, link: LinkedSource, files: dict[int, Path], named: set[Path]
) -> list[FileVersion]:
    latest = file_versions.latest(tx, files)
    wanted = _offered_earlier(tx, {key: file for key, file in files.items() if _is_among(file, named)})
    if link.paused or link.problem:
        wanted |= latest
    if link.lost:
        wanted |= _before_wipe(tx, files, link.whole_at or 0)
    for file_id, last in latest.items():
        is_asked_for = files[file_id] in named or (len(files) == 1 and not _lines(last.content))
        # Going back from what memgui wrote would take back the last put-back.
        if is_asked_for and file_id not in wanted and not last.ours:
            earlier = file_versions.of(tx, [file_id])[1:]
            wanted[file_id] = next((version for version in earlier if _lines(version.content)), last)
    return [version for version in wanted.values() if version.content.text is not None]


def _offered_earlier(tx: Transaction, files: dict[int, Path]) -> dict[int, FileVersion]:
    offers = offered_versions.by_path(tx)
    found = {key: file_versions.get(tx, offers.get(str(file), 0)) for key, file in files.items()}
    return {key: version for key, version in found.items() if version and version.source_id == key}


def _before_wipe(tx: Transaction, files: dict[int, Path], whole_at: int) -> dict[int, FileVersion]:
    """For each file, what it said before another program first took lines from it."""
    histories = defaultdict(list)
    for version in reversed(file_versions.of(tx, files)):
        histories[version.source_id].append(version)
    found: dict[int, FileVersion] = {}
    for file_id, history in histories.items():
        for earlier, later in pairwise(history):
            if later.id > whole_at and not later.ours and _lines(earlier.content) - _lines(later.content):
                found.setdefault(file_id, earlier)
    return found


def put_back(store: Store, shown: list[Return], *, progress: Progress = SILENT) -> Outcome:
    """Write what a preview showed, and follow the source again. What it replaces is kept as a version."""
    atomic_write.refuse_unless_person(store)
    relinked = 0
    with syncing.exclusive(store, progress):
        for planned in shown:
            link, edits = planned.link, planned.files
            progress.report(f"Putting back {Path(link.path).name}")
            with store.write() as tx:
                if (now := linked.get(tx, link.id)) is None or now.path != link.path:
                    raise ConflictError(
                        f"{link.path} was moved or unlinked meanwhile, so nothing was put back."
                    )
                files, active = linked.files_of(tx, link.id), linked.active_ids(tx, link.id)
                for edit in (edit for edit in edits if edit.before.text is not None):
                    forgotten.keep_unread(tx, link, files[edit.path], edit.before)
                wanted = {
                    files[edit.path].id: edit.after
                    for edit in edits
                    if link.paused and edit.before.text is not None
                }
                file_versions.keep(tx, wanted, set(), {})  # still the latest, should the write fail
            relinked += symlinks.make(planned.symlinks, without=[Path(edit.path) for edit in planned.left])
            if edits := [edit for edit in edits if reading.content(Path(edit.path)).text != edit.after.text]:
                atomic_write.write(store, link, edits, {}, "Put files back")
            syncing.sync_one(store, link.id)
            _follow_again(store, planned, active)
    return Outcome(_summary(shown, relinked))


def _follow_again(store: Store, done: Return, active_before: set[str]) -> None:
    """A wipe stays on show while files of it are left. A newer file after a restore is no wipe."""
    link = done.link
    with store.write() as tx:
        returned = len(linked.active_ids(tx, link.id) - active_before)
        lost = max(0, link.lost - returned) if (done.left or done.unreadable) and not link.paused else 0
        linked.change(tx, link.id, paused=0, lost=lost, whole_at=link.whole_at if lost else None)
        left = {*(edit.path for edit in done.left), *done.unreadable}
        offered_versions.keep(tx, done.versions)
        offered_versions.drop(tx, done.versions.keys() - left)


def _summary(shown: list[Return], relinked: int) -> str:
    counts = {"file": sum(len(planned.files) for planned in shown), "symbolic link": relinked}
    done = [phrases.count(number, noun) for noun, number in counts.items() if number]
    sentences = [f"Put {' and '.join(done)} back."] if done else []
    if left := sum(len(planned.left) + len(planned.unreadable) for planned in shown):
        sentences.append(f"Left {phrases.count(left, 'file')} as {'it is' if left == 1 else 'they are'}.")
    return " ".join(sentences) or "The files are as they should be."
