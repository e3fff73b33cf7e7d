"""What linking a folder means: all of it for notes, and the agents' files for a project."""

from pathlib import Path

import pytest

from memgui.sources.discovery import NoAgentFilesError
from tests.support import write

BASIC_MEMORY = "---\ntitle: Tea\ntype: note\npermalink: tea\n---\nTea is at four.\n"


def lay_out(folder, names):
    texts = {"MEMORY.md": "- [Tea](tea.md)\n- Lunch is at one.\n", "basic.md": BASIC_MEMORY}
    for name in names.split():
        write(folder / name, texts.get(Path(name).name, f"This is {name}.\n"))
    return folder


def linked(memory, folder):
    return {Path(record.source.path).relative_to(folder).as_posix() for record in memory.list()}


@pytest.mark.parametrize(
    "names",
    [
        ".git/HEAD",
        ".git/HEAD README.md out/doc/index.md crates/a/CHANGELOG.md",
        ".git/HEAD README.md ARCHITECTURE.md ROADMAP.md docs/install.md docs/usage.md",
        ".git README.md guides/a.md guides/b.md src/main.c src/main.h",
        "package.json guides/a.md guides/b.md",
        "README.md docs/a.md docs/b.md",
        "README.md tool.py todo.md",
        ".git/HEAD README.md main.sh install.md",
        ".git/HEAD README.md Makefile todo.md ideas.md",
        ".git/HEAD README.md _layouts/a.html _posts/a.md _posts/b.md",
        "README.md app.py requirements.txt prompts/a.md prompts/b.md prompts/c.md prompts/d.md",
        "one/README.md one/CHANGELOG.md two/README.md",
    ],
)
def test_a_project_without_agents_files_links_nothing(memory, tmp_path, names):
    project = lay_out(tmp_path / "lib", names)
    with pytest.raises(NoAgentFilesError, match="no agent's files"):
        memory.sources().add(project)
    assert (memory.sources().discover(project), memory.sources().list()) == ([], [])


@pytest.mark.parametrize("git", ["", ".git/HEAD"])
@pytest.mark.parametrize(
    "names",
    [
        "tea.md",
        "README.md people/ann.md ideas.md photo.png .gitignore",
        "README.md docs/basic.md",
        ".obsidian/app.json README.md TODO.md",
        "MEMORY.md tea.md CLAUDE.md",
        "AGENTS.md SOUL.md USER.md memory/2026-01-31.md notes/plan.md",
    ],
)
def test_a_folder_of_notes_links_whole_with_or_without_git(memory, tmp_path, names, git):
    memory.sources().add(folder := lay_out(tmp_path / "mine", f"{names} {git}"))
    assert [standing.path for standing in memory.sources().list()] == [str(folder)]
    notes = {name for name in names.split() if name.endswith(".md")}
    assert linked(memory, folder) == (notes - {"README.md"} if git else notes)


def test_a_repositorys_readme_links_by_its_own_name(memory, tmp_path):
    folder = lay_out(tmp_path / "mine", ".git/HEAD README.md tea.md")
    memory.sources().add(folder)
    memory.sources().add(folder / "README.md")
    assert linked(memory, folder) == {"README.md", "tea.md"}


@pytest.mark.parametrize(
    ("own", "others"),
    [
        ("MEMORY.md CLAUDE.md", "pyproject.toml README.md CHANGELOG.md"),
        ("memory-bank/progress.md .claude/memory/tea.md", ".git/HEAD go.mod README.md memory/pool.go"),
        (" ".join(f".claude/memory/{number}.md" for number in range(8)), "README.md main.py"),
        (" ".join(f"memory/{number}.md" for number in range(8)), "README.md main.py"),
        ("SOUL.md AGENTS.md memory/2026-01-31.md", ".git/HEAD tool/run.py tool/README.md docs/a.md"),
    ],
)
def test_a_project_stands_for_the_agents_files_in_it(memory, tmp_path, own, others):
    memory.sources().add(project := lay_out(tmp_path / "shop", f"{own} {others}"))
    assert linked(memory, project) == set(own.split())


def test_notes_in_a_project_link_by_their_own_folder(memory, tmp_path):
    project = lay_out(tmp_path / "shop", ".git/HEAD package.json README.md docs/a.md docs/b.md")
    memory.sources().add(project / "docs")
    assert linked(memory, project) == {"docs/a.md", "docs/b.md"}


def test_one_project_without_agents_files_does_not_hold_up_the_others(memory, tmp_path):
    shop, lib = lay_out(tmp_path / "shop", "go.mod AGENTS.md"), lay_out(tmp_path / "lib", "go.mod README.md")
    assert f"with 1 memory.\n{lib} is a project with no agent's" in memory.sources().add(lib, shop).message


def test_notes_under_git_may_have_a_script_beside_them(memory, tmp_path):
    memory.sources().add(lay_out(tmp_path / "notes", ".git/HEAD sync.sh tea.md ann.md readme-style.md"))
    assert len(memory.list()) == 3


def test_a_memory_folder_under_git_has_no_files_for_visitors(memory, tmp_path):
    memory.sources().add(lay_out(tmp_path / "memory", ".git/HEAD changelog.md license.md tea.md"))
    assert len(memory.list()) == 3
