"""Linking and unlinking sources, and pointing them at a new place."""

import re
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from memgui.domain import phrases
from memgui.errors import InvalidInputError, NotFoundError
from memgui.formats.agents import AGENTS, FORMATS, HOMES
from memgui.memories.landmarks import GLOBAL, Landmarks, paths_among
from memgui.model import Outcome
from memgui.sources import discovery, offered_versions
from memgui.sources.discovery import Candidate
from memgui.sources.sync import syncing
from memgui.store.database import Store
from memgui.store.erase import tombstones
from memgui.store.records.steps import Intent, change
from memgui.store.sources import link_steps, linked
from memgui.store.sources.linked import LinkedSource
from memgui.store.transaction import Transaction
from memgui.util import files
from memgui.util.progress import SILENT, Progress


def add(store: Store, paths: Iterable[Path], *, progress: Progress = SILENT) -> Outcome:
    """Link files, folders, or the agents' files in projects. They are only read."""
    found, empty = discovery.among(store, paths)
    if empty and not found:
        raise empty[0]
    outcome = link_all(store, found, progress=progress)
    return replace(outcome, message="\n".join([outcome.message, *map(str, empty)]))


def link_all(store: Store, chosen: list[Candidate], *, progress: Progress = SILENT) -> Outcome:
    """Link these, as one step. If one cannot be read, or the user cancels, those before it stay linked."""
    added: list[tuple[LinkedSource, int | None]] = []
    with syncing.exclusive(store, progress):
        with store.read() as tx:
            taken = discovery.linked_files(tx)
        try:
            for candidate in chosen:
                if files.identity(candidate.path) not in taken:
                    added.append(_link(store, candidate, progress))
                    with store.read() as tx:
                        own = linked.files_of(tx, added[-1][0].id)
                    taken.update(filter(None, map(files.identity, (candidate.path, *own))))
        finally:
            with change(store, Intent(f"Link {phrases.count(len(added), 'source')}")) as step:
                link_steps.note(step, added, linked=True)
    if not added:
        return Outcome("That is linked already.")
    with store.read() as tx:
        records = sum(linked.count(tx, link.id) for link, _ in added)
        logs = (link for link, _ in added if FORMATS[link.format].medium == "log")
        conversations = sum(len(linked.files_of(tx, link.id)) for link in logs)
    held = [phrases.count(records)] if records or not conversations else []
    held += [f"{phrases.count(conversations, 'conversation')} for the journal"] if conversations else []
    return Outcome(f"Linked {phrases.count(len(added), 'source')} with {' and '.join(held)}.", step.done)


def _link(store: Store, candidate: Candidate, progress: Progress) -> tuple[LinkedSource, int | None]:
    """The new link, and the step in which its memories came."""
    with store.write() as tx:
        link = linked.add(
            tx, path=candidate.path, format=candidate.format, agent=candidate.agent, project=candidate.project
        )
    try:
        first_sync = syncing.sync_one(store, link.id, progress)
        with store.read() as tx:
            if (read := linked.get(tx, link.id)) and read.problem:
                raise InvalidInputError(f"{candidate.path} was not linked: {read.problem}.")
    except BaseException:
        with store.write() as tx:
            linked.remove(tx, link.id)
        raise
    return link, first_sync.id if first_sync else None


def _spellings(path: Path) -> set[str]:
    """As typed too: after a restore it may be a path of another kind of computer."""
    return {str(path), str(path.expanduser().absolute()), str(discovery.normal(path))}


def find(store: Store, path: Path, *, paused_inside: bool = False) -> list[LinkedSource]:
    """The source at a path or with that file, or else the sources of that project.

    `paused_inside` adds those that wait in a folder, as after moving a home folder.
    """
    names = _spellings(path)
    with store.read() as tx:
        every, owners = linked.every(tx), {linked.owner_of(tx, name) for name in names}

    def waits(link: LinkedSource) -> bool:
        own = filter(None, (link.path, link.project))
        return bool(link.paused) and any(_below(place, name) is not None for place in own for name in names)

    for fits in (
        lambda link: link.path in names,
        lambda link: link.id in owners,
        lambda link: link.project in names or (paused_inside and waits(link)),
    ):
        if found := list(filter(fits, every)):
            return found
    inside = ", and has no paused one in it" if paused_inside else ""
    raise NotFoundError(f"{path} is not a linked source{inside}.")


def remove(store: Store, path: Path, *, progress: Progress = SILENT) -> Outcome:
    """Stop following a source. Its memories stay as copies, and linking it again takes them over."""
    found = find(store, path)
    intent = Intent(f"Unlink {phrases.count(len(found), 'source')}")
    with syncing.exclusive(store, progress), change(store, intent) as step:
        kept = sum(linked.count(step.tx, link.id) for link in found)
        for link in found:
            link_steps.unlink(step.tx, step.id, link)
        # Undo would follow a paused source, which only a resume may.
        link_steps.note(step, [(link, None) for link in found if not link.paused], linked=False)
    return Outcome(f"Unlinked it, and kept {phrases.count(kept)} as copies. No file was changed.", step.done)


def resume(store: Store, path: Path, *, progress: Progress = SILENT) -> Outcome:
    """Follow a source again as it is now. That also accepts what its agent has removed."""
    found = find(store, path, paused_inside=True)
    with syncing.exclusive(store, progress), store.write() as tx:
        for link in found:
            linked.change(tx, link.id, paused=0, lost=0, whole_at=None)
            offered_versions.drop(tx, linked.files_of(tx, link.id))
    ids = [link.id for link in found]
    offline = [link for link in syncing.sync(store, ids, progress=progress) if link.id in ids]
    return Outcome(f"It is offline: {offline[0].problem}." if offline else "It is in step.")


def _below(path: str, folder: str) -> list[str] | None:
    parts, start = (re.split(r"[/\\]+", given.rstrip("/\\")) for given in (path, folder))
    return parts[len(start) :] if parts[: len(start)] == start else None


def place_in_project(link: LinkedSource, project: Path) -> Path:
    """Where a project's source belongs, now that the project is there."""
    for memory in filter(None, (agent.project_memory for agent in AGENTS)):
        if place := memory.relocated(link.path, link.project or "", project):
            return place
    inside = _below(link.path, link.project or "")
    return project.joinpath(*inside) if inside is not None else Path(link.path)


def usual_place(link: LinkedSource) -> Path:
    """Where an agent's global source belongs on this computer."""
    parts = re.split(r"[/\\]", link.path)
    for start in range(len(parts)):
        for home in HOMES:
            usual = home.usual.split("/")
            if parts[start : start + len(usual)] == usual:
                return home.path().joinpath(*parts[start + len(usual) :])
    return Path(link.path)


def move(store: Store, old: Path, new: Path, *, progress: Progress = SILENT) -> Outcome:
    """Say where a source, a project or a home folder is now. Ids and history stay, and no file moves."""
    names, new, waiting = _spellings(old), discovery.normal(new), []
    with syncing.exclusive(store, progress), store.write() as tx:
        every = linked.every(tx)
        moves = [(link, *place) for link in every if (place := _moved(link, names, new))]
        if not moves:
            raise NotFoundError(f"No linked source is in {old}, or belongs to it.")
        for link, root, project in moves:
            root = discovery.normal(root)
            if (
                ".." in root.parts
                or any(other.path == str(root) and other is not link for other in every)
                or linked.owner_of(tx, str(root)) not in (None, link.id)
            ):
                raise InvalidInputError(f"{root} is linked already. Remove that source first.")
            own = (file.id for file in linked.files_of(tx, link.id).values())
            needed = {placed.source_id for placed in linked.placed_in(tx, own) if placed.present}
            if project != link.project or project is None:
                _take_tombstones_along(tx, link, root, project)
            linked.move(tx, link, root)
            # Following a place that lacks the files would archive their memories.
            there = root.exists() and all(
                Path(file.path).exists()
                for file in linked.files_of(tx, link.id).values()
                if file.id in needed
            )
            paused = bool(link.paused) or not there
            linked.change(tx, link.id, project=project, paused=paused)
            waiting += [link] * paused
    syncing.sync(store, [link.id for link, *_ in moves], progress=progress)
    rest = f" {len(waiting):,} paused: put the files back, or resume." if waiting else ""
    return Outcome(f"Pointed {phrases.count(len(moves), 'source')} at {new}.{rest}")


def _take_tombstones_along(tx: Transaction, link: LinkedSource, root: Path, project: str | None) -> None:
    if tombstones.exist(tx) and (old := min(linked.files_of(tx, link.id), default=None)):
        landmarks, new = Landmarks(), root.joinpath(*_below(old, link.path) or ())
        before = landmarks.around(Path(old)) | linked.landmarks_of(tx, old)
        after = landmarks.of_project(Path(project)) if project else landmarks.around(new)
        # Another project may be started where this one was.
        tombstones.follow(tx, before - GLOBAL, after - GLOBAL, vacated=paths_among(before))


def _moved(link: LinkedSource, names: set[str], new: Path) -> tuple[Path, str | None] | None:
    if link.path in names:
        return new, link.project
    for old in names:
        if link.project and (inside := _below(link.project, old)) is not None:
            return place_in_project(link, new.joinpath(*inside)), str(new.joinpath(*inside))
        if (inside := _below(link.path, old)) is not None:
            return new.joinpath(*inside), link.project
    return None
