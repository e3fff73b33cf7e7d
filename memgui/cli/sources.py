"""Commands for agents' own files and databases."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memgui.cli.base import PATH, Run, command, root

if TYPE_CHECKING:
    from memgui.sources.status import SourceStatus
    from memgui.sources.writeback.atomic_write import FileEdit
    from memgui.sources.writeback.put_back import Return

_path = click.argument("path", type=PATH)
_ids = click.argument("ids", metavar="[ID]...", nargs=-1)
_dry_run = click.option("--dry-run", is_flag=True, help="Show the difference, and write nothing.")


@root.group("sources")
def sources() -> None:
    """Link agents' own memory, stay in step with it, and write changes back."""


def _described(source: "SourceStatus") -> str:
    from memgui.domain import phrases

    head = f"{source.name}: {phrases.count(source.records)}, {source.state}" + (
        "" if source.writable else ", read-only"
    )
    budgets = [f"{Path(own.file).name} uses {own.summary}" for own in source.budgets]
    problems = [f"{path}: {reason}" for path, reason in source.unreadable.items()]
    return "\n  ".join(
        filter(None, [head, source.path, source.trouble, *budgets, *source.remarks, *problems])
    )


def _emit(run: Run, message: str = "", **more: Any) -> None:
    from memgui.sources import status

    found = status.standings(run.store)
    listed = "\n".join(map(_described, found)) or "Nothing is linked. Try “memgui sources discover”."
    run.emit({"sources": found, **more} | ({"message": message} if message else {}), message or listed)


@command("list", sources)
def list_sources(run: Run, /) -> None:
    """Show the linked sources."""
    _emit(run)


@command("discover", sources)
@click.argument("projects", metavar="[PROJECT]...", type=PATH, nargs=-1)
def discover(run: Run, /, projects: tuple[Path, ...]) -> None:
    """Look for agents' memory in its usual places and in these projects. Links nothing."""
    from memgui.domain import phrases
    from memgui.sources import discovery

    with run.progress() as progress:
        found = discovery.discover(run.store, projects, progress=progress)
    lines = [f"{discovery.headline(found)}."]
    for candidate in found:
        notes = [
            phrases.count(candidate.records, "conversation" if candidate.is_journal else "memory"),
            candidate.problem,
        ]
        notes += ["linked"] if candidate.linked else []
        notes += ["its project has moved or is gone"] if candidate.project_gone else []
        name = discovery.name(candidate.agent, candidate.path, candidate.project, candidate.format)
        lines.append(f"{name}: {', '.join(filter(None, notes))}\n  {candidate.path}")
    lines += map(str, discovery.among(run.store, projects)[1])
    run.emit({"sources": found}, "\n".join(lines))


@command("sync", sources)
def sync(run: Run, /) -> None:
    """Read what has changed in the linked sources."""
    from memgui.sources.sync import syncing

    with run.progress() as progress:
        syncing.sync(run.store, progress=progress)
    _emit(run)


@command("add", sources)
@click.argument("paths", metavar="PATH...", type=PATH, nargs=-1, required=True)
def add(run: Run, /, paths: tuple[Path, ...]) -> None:
    """Link a file, a folder, or the agents' files in a project."""
    from memgui.sources import linking, status

    earlier = {standing.id for standing in status.standings(run.store)}
    with run.progress() as progress:
        lines = [linking.add(run.store, paths, progress=progress).message]
    for standing in status.standings(run.store):
        if standing.state == "merge conflict":
            lines.append(standing.trouble)
        if standing.id not in earlier:
            lines += [f"{path}: {reason}" for path, reason in standing.unreadable.items()]
    _emit(run, "\n".join(lines))


@command("remove", sources)
@_path
def remove(run: Run, /, path: Path) -> None:
    """Unlink a source. Its memories stay, and its files are not touched."""
    from memgui.sources import linking

    _emit(run, linking.remove(run.store, path).message)


@command("resume", sources)
@_path
def resume(run: Run, /, path: Path) -> None:
    """Follow a paused or wiped source again, as it is now."""
    from memgui.sources import linking

    _emit(run, linking.resume(run.store, path).message)


@command("move", sources)
@click.argument("old", type=PATH)
@click.argument("new", type=PATH)
def move(run: Run, /, old: Path, new: Path) -> None:
    """Say where a source, a project or a home folder is now."""
    from memgui.sources import linking

    _emit(run, linking.move(run.store, old, new).message)


@command("versions", sources)
@_path
def versions(run: Run, /, path: Path) -> None:
    """List the stored versions of a source's files."""
    from memgui.domain import phrases
    from memgui.sources.writeback import put_back

    found, lines = [], []
    for listed in put_back.versions(run.store, path):
        version, deleted = listed.version, listed.version.content.text is None
        found.append({"version": version.id, "path": listed.path, "at": version.at, "deleted": deleted})
        lines.append(
            f"{version.id:>6}  {phrases.day_and_time(version.at)}  {listed.path}{' (deleted)' * deleted}"
        )
    run.emit({"versions": found}, "\n".join(lines) or "No version is stored.")


@command("put-back", sources)
@_path
@click.option("--version", type=int, help="Else as before it was wiped, or went missing.")
@click.option(
    "--overwrite",
    metavar="FILE",
    type=PATH,
    multiple=True,
    help="Also replace this file, which is not empty; or all such files in a folder.",
)
@_dry_run
def put_back(
    run: Run, /, path: Path, version: int | None, overwrite: tuple[Path, ...], dry_run: bool
) -> None:
    """Put a source's missing or emptied files back on disk, after showing the difference."""
    from memgui.cli import write_back
    from memgui.sources.writeback import put_back

    found = put_back.preview(run.store, path, version, overwrite)
    if dry_run or (sys.stdin.isatty() and not overwrite):
        found = [_picked(planned, ask=not dry_run) for planned in found]
    edits = [edit for planned in found for edit in planned.files]
    left = [edit for planned in found for edit in planned.left]
    unreadable = {file: reason for planned in found for file, reason in planned.unreadable.items()}
    aliases = [
        f"{alias} (a symbolic link to {target})"
        for planned in found
        for alias, target in planned.symlinks.items()
    ]
    lines = [
        put_back.put_back(run.store, found).message
        if write_back.agreed(edits, aliases, dry_run=dry_run)
        else "Nothing was written."
    ]
    lines += [f"  {edit.path} differs from its stored version." for edit in left]
    lines += [f"  {file} has to be moved away first: {reason}." for file, reason in unreadable.items()]
    if left:
        lines.append("To replace such a file, run this again with “--overwrite FILE”.")
    _emit(run, "\n".join(lines), files=_differences(edits), left=_differences(left), unreadable=unreadable)


def _picked(planned: "Return", *, ask: bool) -> "Return":
    """Show what replacing each file that would be left means, and let the person choose."""
    from memgui.cli.terminal import inert

    paths = {edit.path for edit in planned.files}
    for edit in planned.left:
        click.echo(
            inert("\n".join([f"{edit.path} (only if you overwrite it)", *edit.difference()])), err=True
        )
        if ask and click.confirm("Overwrite it with the stored version?", False, err=True):
            paths.add(edit.path)
    return planned.picking(paths)


def _differences(edits: Iterable["FileEdit"]) -> list[dict[str, Any]]:
    return [{"path": edit.path, "difference": edit.difference()} for edit in edits]


def _whole(run: Run, ids: tuple[str, ...]) -> set[str] | None:
    from memgui.memories import browsing

    return {browsing.resolve(run.store, record_id) for record_id in ids} or None


@command("write", sources)
@_ids
@click.option("--overwrite", is_flag=True, help="Where the file has changed too, yours wins.")
@_dry_run
def write(run: Run, /, ids: tuple[str, ...], overwrite: bool, dry_run: bool) -> None:
    """Write back the changes that are still waiting."""
    from memgui.cli import write_back
    from memgui.sources.writeback import writing

    drafts = writing.preview(run.store, _whole(run, ids), overwrite=overwrite)
    write_back.write(run.store, drafts, overwrite=overwrite, dry_run=dry_run)
    files = _differences(edit for draft in drafts for edit in draft.files)
    _emit(run, "" if drafts else "No change is waiting.", files=files)


@command("discard", sources)
@_ids
def discard(run: Run, /, ids: tuple[str, ...]) -> None:
    """Drop waiting changes, and take the files' version."""
    from memgui.sources.writeback import writing

    _emit(run, writing.discard(run.store, _whole(run, ids)).message)


@command("save", sources)
@click.argument("record_id", metavar="ID")
@_path
def save(run: Run, /, record_id: str, path: Path) -> None:
    """Add a memory to a linked file or memory folder."""
    from memgui.sources.writeback import save_to

    _emit(run, save_to.save_to(run.store, record_id, path).message)
