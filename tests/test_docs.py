"""The manual names everything that there is, and nothing that there is not."""

import re
import shlex

import click
from click.testing import CliRunner

import memgui
from memgui.cli import root
from tests.support import ROOT, write

MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
FENCED = re.compile(r"^(`{3,}).*?^\1$", re.DOTALL | re.MULTILINE)


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def commands(group=root, prefix=""):
    found = {}
    for name, command in group.commands.items():
        is_group = isinstance(command, click.Group)
        found |= commands(command, f"{name} ") if is_group else {prefix + name: command}
    return found


def options(command):
    return [
        {*one.opts, *one.secondary_opts}
        for one in command.params
        if isinstance(one, click.Option) and not one.hidden
    ]


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def test_every_command_and_option_is_documented():
    introduction, _, table = page("docs/cli.md").partition("\n|")
    fields = {f"--{name.replace('_', '-')}" for name in memgui.Record.__struct_fields__}
    missing = []
    for name, command in commands().items():
        rows = " ".join(row for row in table.splitlines() if re.search(rf"`{name}[ `]", row))
        named = options_in(f"{introduction} {rows}") | (fields if "[fields]" in rows else set())
        missing += [f"{name} {min(spellings)}" for spellings in options(command) if not spellings & named]
        missing += [name] * (not rows)
    assert missing == []


def test_every_method_and_field_is_documented():
    public = [name for name in vars(memgui.Memory) if not name.startswith("_") and name != "close"]
    assert [name for name in public if f"`{name}(" not in page("docs/api.md")] == []
    assert [name for name in memgui.Record.__struct_fields__ if f"`{name}`" not in page("docs/api.md")] == []


def test_the_commands_and_options_that_are_shown_exist():
    known = {name: {"--help"}.union(*options(command)) for name, command in commands().items()}
    assert options_in(page("docs/cli.md")) <= {"--version"}.union(*known.values())
    for path in PAGES:
        blocks = "\n".join(re.findall(r"^```sh\n(.*?)^```", page(path), re.DOTALL | re.MULTILINE))
        shown = re.findall(r"^(?:memgui|\./run) (?!test|setup)([a-z][^#|\n]*)", blocks, re.MULTILINE)
        for line in shown + re.findall(r"`memgui ([a-z][^`]*)`", page(path)):
            meant = [name for name in known if name.split() == line.split()[: len(name.split())]]
            assert meant or line in root.commands, (path.name, line)
            assert not meant or options_in(line) <= known[meant[0]], (path.name, line)


def test_links_lead_to_a_file_and_a_heading():
    for path in PAGES:
        prose = re.sub(r"`[^`\n]+`", "", FENCED.sub("", page(path)))
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = path.parent / file if file else path
            assert target.exists(), (path.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", FENCED.sub("", page(target)), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
                assert anchor in anchors, (path.name, file, anchor)


def test_the_readme_lists_every_page():
    assert [path.name for path in MANUAL if f"](docs/{path.name})" not in page("README.md")] == []


def test_the_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", page("docs/api.md"), re.DOTALL)[1], {})
    assert "Staging listens on port 5433 {}" in capsys.readouterr().out
    write(tmp_path / "MEMORY.md", "- The staging port is 6000\n")
    blocks = "".join(re.findall(r"^```sh\n(.*?)^```", page("README.md"), re.DOTALL | re.MULTILINE))
    printed = {}
    for line in re.findall(r"^memgui (.*)", blocks, re.MULTILINE):
        arguments = shlex.split(line, comments=True)
        result = CliRunner().invoke(root, arguments, env={"MEMGUI_PASSPHRASE": "sesame"})
        assert result.exit_code == 0, result.output
        printed[arguments[0]] = result.output
    assert "The staging port is 6000" in printed["search"]
    assert ((tmp_path / "memories.cma").exists(), len(list(tmp_path.glob("backups/*")))) == (True, 1)


def test_the_files_that_the_architecture_names_exist():
    files = [path.as_posix() for folder in ("memgui", "tests") for path in (ROOT / folder).rglob("*.py")]
    named = re.findall(r"`([\w/]+\.py)`", page("docs/architecture.md"))
    assert [name for name in named if not any(file.endswith(f"/{name}") for file in files)] == []
