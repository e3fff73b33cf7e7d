"""The symbolic links among a source's files, such as `CLAUDE.md` to `AGENTS.md`, for putting them back."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memgui.errors import InvalidInputError
from memgui.formats.agents.base import from_json
from memgui.formats.markdown import places
from memgui.sources.sync import reading
from memgui.store.sources.linked import LinkedSource
from memgui.util import files


def _stored(link: LinkedSource) -> dict[str, str]:
    return from_json(link.symlinks, dict[str, str]) or {}


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` raises at a loop


def noted(link: LinkedSource, listed: Iterable[str]) -> str | None:
    """What to store: each link's name in the source's folder, and its target. One that is gone stays."""
    root = Path(link.path)
    if root.is_dir():
        folder, found = root, [Path(path) for path in filter(os.path.islink, listed)]
    else:
        folder = root.parent
        beside = (path for path in folder.iterdir() if path == root or places.is_markdown(path))
        found = [path for path in beside if path.is_symlink() and _real(path) == _real(root)]
    known = {name: target for name, target in _stored(link).items() if not os.path.lexists(folder / name)}
    for alias in found:
        inside = _real(alias).is_relative_to(folder)  # then it moves with the folder
        target = Path(os.path.relpath(_real(alias), alias.parent)) if inside else alias.readlink()
        known[alias.relative_to(folder).as_posix()] = target.as_posix()
    return json.dumps(known, sort_keys=True) if known else None


def missing(link: LinkedSource, texts: dict[Path, str | None]) -> dict[Path, str]:
    """The links to make again, given what each of the source's files should say.

    A backup can name any target. So a link leads only to one of these files, to a new file in their folder,
    or to a file that has the expected text already.
    """
    root = Path(link.path)
    folder = root.parent if root in texts else root
    gone = {
        path: (target, _real(path.parent / target))
        for name, target in _stored(link).items()
        if (name + target).isprintable()
        and ".." not in (path := folder / name).parts
        and path.is_relative_to(folder)
        and not os.path.lexists(path)
    }
    own = {}
    for path, (_, real) in gone.items():
        with suppress(InvalidInputError, OSError):
            same_kind = places.is_markdown(real) if places.is_markdown(path) else real.suffix == path.suffix
            said = reading.content(real).text if path in texts and same_kind else ""
            if real.is_relative_to(folder) if said is None else said and said == texts[path]:
                own[path] = real
    reachable = {*map(_real, texts.keys() - gone.keys()), *own.values()}
    return {
        path: target
        for path, (target, real) in gone.items()
        if path in own or (path not in texts and places.is_markdown(path) and real in reachable)
    }


def make(wanted: dict[Path, str], without: Iterable[Path]) -> int:
    """Make the links, but none that would bring back, or wait for, one of the files `without`.

    Returns how many were made. Windows lets few users make one, and an ordinary file then has to do.
    """
    made, unwanted = 0, {_real(path) for path in without if not path.exists()}
    for path, target in wanted.items():
        if unwanted & {_real(path), _real(path.parent / target)}:
            continue
        with suppress(OSError):
            files.private_folder(path.parent)
            path.symlink_to(Path(target))
            made += 1
    return made
