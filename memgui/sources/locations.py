"""Where to look for agents' memory: in their usual places on this computer, and in a project."""

import os
from collections.abc import Iterator
from pathlib import Path

from memgui.formats.agents import AGENTS
from memgui.formats.agents.agent import Agent, KnownProject
from memgui.formats.markdown import places

Location = tuple[Path, Agent | None]
"""A path that need not exist, with the agent that keeps it if that is known."""

IN_A_PROJECT = (
    *dict.fromkeys(name for agent in AGENTS for name in agent.instruction_files),
    *dict.fromkeys(name for agent in AGENTS for name in agent.in_project),
)
_DEPTH = 3


def documented() -> Iterator[Location]:
    """Every place that an agent's documentation or settings name."""
    for agent in AGENTS:
        for place in agent.places():
            if isinstance(place, KnownProject):
                yield from ((place.path / name, None) for name in IN_A_PROJECT)
            else:
                yield place, agent


def in_project(project: Path) -> list[Path]:
    """The agents' files in a project and its nearer folders, and the memory folders kept for it."""
    found = []
    for folder, inside, _ in os.walk(project):
        deep = len(Path(folder).relative_to(project).parts) >= _DEPTH
        searched = (name for name in inside if places.may_hold_memories(name) and name[0] != ".")
        inside[:] = [] if deep else sorted(searched)
        found += [path for name in IN_A_PROJECT if (path := Path(folder, name)).exists()]
    kept_apart = (agent.project_memory.folder_for(project) for agent in AGENTS if agent.project_memory)
    return found + [path for path in kept_apart if path.is_dir()]


def in_chosen_folder(folder: Path) -> list[Location]:
    """Where agents' files may be in a folder that the user has named."""
    at_top = ("MEMORY.md", *(name for agent in AGENTS for name in agent.in_chosen_folder))
    return [
        *((path, agent) for agent in AGENTS for path in agent.workspace_files(folder)),
        *((path, None) for path in (*in_project(folder), *map(folder.joinpath, at_top))),
    ]
