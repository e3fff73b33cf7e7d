import re
import shlex

from click.testing import CliRunner

import memgui
from memgui.cli import root
from tests.support import ROOT, write

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_every_command_method_and_field_is_documented():
    assert [name for name in root.commands if not re.search(rf"`{name}[ `]", page("docs/cli.md"))] == []
    public = [name for name in vars(memgui.Memory) if not name.startswith("_") and name != "close"]
    assert [name for name in public if f"`{name}(" not in page("docs/api.md")] == []
    assert [name for name in memgui.Record.__struct_fields__ if f"`{name}`" not in page("docs/api.md")] == []


def test_links_lead_somewhere():
    for path in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", re.sub(r"`[^`\n]+`", "", page(path))):
            assert (path.parent / target).exists(), (path.name, target)


def test_the_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", page("docs/api.md"), re.DOTALL)[1], {})
    assert "Staging listens on port 5433 {}" in capsys.readouterr().out
    write(tmp_path / "MEMORY.md", "- Staging listens on port 5433\n")
    for command in re.findall(r"^memgui (.*)", page("README.md"), re.MULTILINE):
        result = CliRunner().invoke(root, shlex.split(command), env={"MEMGUI_PASSPHRASE": "sesame"})
        assert result.exit_code == 0, result.output
