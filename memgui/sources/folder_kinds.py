"""Tells a folder of notes from a project, whose Markdown is documentation and nobody's memory."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

from memgui.formats.agents import AGENTS, HOMES
from memgui.formats.markdown import places

Kind = Literal["notes", "project", "other"]

MEMORY_FOLDERS = ("memory", "memories", "memory-bank", "agent-memory")
_NAMED_FOR_NOTES = (*MEMORY_FOLDERS, "rules", *(home.usual for home in HOMES if home.holds == "notes"))
_FILES_LOOKED_AT = 5000
_MANIFEST = re.compile(
    r"(package|composer|deno)\.json|(pyproject|cargo|book)\.toml|setup\.(py|cfg)|go\.mod|pom\.xml|gemfile"
    r"|(build|settings)\.(gradle(\.kts)?|sbt|zig)|cmakelists\.txt|meson\.build|mix\.exs|package\.swift"
    r"|(pubspec|mkdocs|chart|_config)\.ya?ml|requirements\.txt|dockerfile|.*\.(sln|csproj|xcodeproj|cabal)"
)
_CODE = re.compile(
    r".*\.(py|[cm]?[jt]sx?|vue|svelte|go|rs|[ch](pp)?|cc|cs|java|kt|scala|swift|m|dart|rb|php|pl|lua|r|jl|exs?"
    r"|erl|hs|ml|clj|zig|tf|sql)"
)
_CHANGELOG = re.compile(r"(changelog|changes|release[-_]notes)(\..*)?")
_BOILERPLATE = re.compile(
    r"(readme|licen[cs]e|contributing|code_of_conduct)([._-][a-z]{2}([_-][a-z]{2,4})?)?\.md"
)
_BESIDE_NOTES = re.compile(
    r"\..*|licen[cs]e|thumbs\.db|desktop\.ini|.*\.(png|jpe?g|gif|svg|webp|avif|heic|bmp|tiff?|pdf|epub|txt|csv"
    r"|rtf|docx?|xlsx?|pptx?|od[tsp]|mp[34]|m4a|wav|ogg|mov|webm|canvas|base|excalidraw|drawio|bak|lock)"
)
_MANUALS_AND_OUTPUT = {"doc", "docs", "documentation", "examples", "target", "build", "dist", "out", "site"}
_NOTES_FOR_CODE = 3
"""How many notes outweigh a file of code, or a changelog."""


def kind_of(folder: Path) -> Kind:
    """What a folder mostly holds. Git alone does not make a project: people keep their notes under it too."""
    if any(_MANIFEST.fullmatch(path.name.lower()) for path in folder.iterdir()):
        return "project"
    in_git, counts = (folder / ".git").exists(), Counter[str]()
    for path in islice(_files(folder), _FILES_LOOKED_AT):
        counts[role := _role(path.relative_to(folder), in_git=in_git)] += 1
        if role in ("note", "manual") and counts[role] <= 3 and _is_agents_note(path):
            return "notes"
    against = counts["boilerplate"] + _NOTES_FOR_CODE * counts["code"]
    if counts["note"] >= max(1, against) or (
        _is_named_for_notes(folder) and counts["note"] + counts["manual"]
    ):
        return "notes"
    return "project" if in_git or against else "notes" if counts["manual"] else "other"


def is_project(folder: Path) -> bool:
    """Whether a folder that no agent's file speaks for is a project.

    Where it is a repository or has a memory folder, it is one unless notes far outnumber its other files.
    """
    if (kind := kind_of(folder)) == "project" or _is_named_for_notes(folder):
        return kind == "project"
    if not any((folder / name).exists() for name in (".git", *MEMORY_FOLDERS)):
        return False
    paths = list(islice(_files(folder), _FILES_LOOKED_AT))
    notes = list(filter(places.is_markdown, paths))
    others = (path for path in paths if not places.is_markdown(path))
    foreign = (path for path in others if path.relative_to(folder).parts[0] not in MEMORY_FOLDERS)
    against = _NOTES_FOR_CODE * sum(not _BESIDE_NOTES.fullmatch(path.name.lower()) for path in foreign)
    loose = (path for path in notes if set(MEMORY_FOLDERS).isdisjoint(path.relative_to(folder).parts))
    return against > sum(not is_for_visitors(path) for path in loose) and not any(
        map(_is_agents_note, notes[:3])
    )


def is_for_visitors(path: Path) -> bool:
    """Whether this is a repository's own README, changelog or licence. A memory folder has none."""
    name, folder = path.name.lower(), path.parent
    is_named_so = _BOILERPLATE.fullmatch(name) or _CHANGELOG.fullmatch(name)
    return bool(is_named_so) and (folder / ".git").exists() and folder.name not in MEMORY_FOLDERS


def _is_named_for_notes(folder: Path) -> bool:
    return folder.name in _NAMED_FOR_NOTES or (folder / ".obsidian").is_dir()


def _files(folder: Path) -> Iterator[Path]:
    for parent, inside, names in os.walk(folder):
        inside[:] = sorted(filter(places.may_hold_memories, inside))
        yield from (Path(parent, name) for name in sorted(names))


def _role(path: Path, *, in_git: bool) -> str:
    name = path.name.lower()
    if _CODE.fullmatch(name) or _CHANGELOG.fullmatch(name):
        return "code"
    if not places.is_markdown(path):
        return "other"
    if _BOILERPLATE.fullmatch(name):
        return "boilerplate"
    # In a repository, capitals mark what is written for its visitors, such as ARCHITECTURE.md.
    is_manual = (in_git and path.stem.isupper()) or not _MANUALS_AND_OUTPUT.isdisjoint(path.parts)
    return "manual" if is_manual else "note"


def _is_agents_note(path: Path) -> bool:
    return any(agent.is_note(path) for agent in AGENTS)
