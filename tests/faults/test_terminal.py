"""Whatever is in a field, a name or a path, no command lets it act on the terminal."""

import json
import re
import sys

import click
import pytest
from click.testing import CliRunner

import memgui
from memgui.access import agent_proposals, agent_writes
from memgui.cli import root
from tests.support import write, write_jsonl

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="no such file names")
HOSTILE = "\x1b]0;title\x07\x1b[2J[bold]x[link=y]\x9b\x08\r\u202ez"
LONG = "w" * 3000
ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# These open a window, serve for ever or download. Their errors end the same way as the others'.
NOT_RUN = {"gui", "demo", "mcp", "serve", "index"}


def names(group, *above):
    for name, command in group.commands.items():
        yield from names(command, name) if isinstance(command, click.Group) else [" ".join([*above, name])]


@pytest.mark.parametrize("as_json", [False, True])
def test_every_command(tmp_path, as_json):
    folder = tmp_path / HOSTILE
    path, attached = folder / f"{HOSTILE}.db", write(folder / f"{HOSTILE}.txt", "bytes")
    labels = ("title", "topic", "kind", "namespace", "tags", "session_id")
    values = dict.fromkeys(labels, HOSTILE + LONG) | {"metadata": {HOSTILE: HOSTILE}}
    with memgui.open(path, actor=HOSTILE) as agent:
        one, two, three = (agent.remember(HOSTILE + LONG, **values, attachments=[attached]).id for _ in "123")
        agent.remember(HOSTILE, topic=HOSTILE, field=HOSTILE)
        agent_writes.journal(
            agent._store, [dict.fromkeys(("text", "speaker", "topic", "session_id"), HOSTILE)]
        )
        filed = agent_proposals.propose(agent._store, "rewrite", [one], HOSTILE, HOSTILE).id
    lines = write_jsonl(folder / f"{HOSTILE}.jsonl", [HOSTILE, {"text": "a", "layer": HOSTILE}])
    linked = write(
        folder / "memory" / f"{HOSTILE}.md", f"# {HOSTILE}\n\n- Linked {HOSTILE} one\n".replace("\r", "")
    )
    write(folder / "CLAUDE.md", "- A rule\n")
    ran, shown = set(), []

    def run(name, *arguments, status=0):
        given = [*name.split(), *map(str, arguments), "--store", str(path), *["--json"] * as_json]
        needs_one = name in ("backup", "change-passphrase", "verify", "restore")
        environment = {"MEMGUI_PASSPHRASE": "sesame"} if needs_one else {}
        result = CliRunner().invoke(root, given, color=True, env=environment)
        output = (result.stdout_bytes + result.stderr_bytes).decode()
        assert (result.exit_code, ACTIVE.findall(output)) == (status, []), (name, output)
        assert not status or len(result.stderr) < 1000
        ran.add(name)
        shown.append(output)
        return result.stdout

    run("sources add", linked)
    with memgui.open(path) as memory:
        from_file = memory.search("linked")[0].id
    for name, *arguments in (
        *([name] for name in ("list", "journal", "stats", "proposals", "tick", "compact", "mode", "config")),
        *([name] for name in ("token", "rotation", "sources list", "sources sync", "sources write")),
        ("add", HOSTILE),
        ("search", HOSTILE),
        ("recall", HOSTILE),
        ("get", "--topic", HOSTILE, "--field", HOSTILE),
        ("reject", filed),
        ("reopen", filed),
        ("approve", filed),
        ("edit", two, "--text", f"{HOSTILE} anew", "--reason", HOSTILE),
        ("revert", two, 1),
        ("link", two, three, "--type", HOSTILE),
        ("attachment", two, attached.name, "--output", folder / f"{HOSTILE}.saved"),
        ("show", two),
        ("detach", two, attached.name),
        ("attach", two, attached),
        ("archive", two, "--reason", HOSTILE),
        ("unarchive", two),
        ("retention", two, "standard"),
        ("still-true", two),
        ("undo",),
        ("redo",),
        ("hold", two, "--reason", HOSTILE),
        ("import", lines, "--dry-run"),
        ("import", lines),
        ("export", "--format", "jsonl", "--output", folder / f"{HOSTILE}.out"),
        ("consolidate",),
        ("dream",),
        ("cleanup-sessions",),
        ("end-session", HOSTILE),
        ("edit", from_file, "--text", "Linked and edited"),
        ("sources save", one, linked),
        ("sources discard",),
        ("sources versions", linked),
        ("sources discover", folder),
        ("sources put-back", linked, "--version", 1),
        ("sources move", linked, linked.with_suffix(".moved.md")),
        ("history",),
        ("forget", three),
        ("forget", three, "--confirm"),
        ("backup", "--to", folder / HOSTILE),
        ("change-passphrase",),
        *([name] for name in ("backups", "doctor", "jobs")),
    ):
        if name == "sources move":
            linked = linked.rename(arguments[1])
        run(name, *arguments)
    backup = next((folder / HOSTILE).iterdir())
    run("verify", backup)
    run("restore", backup, "--confirm")
    run("start-afresh", status=1)
    run("sources resume", linked)
    run("sources remove", linked)
    for name in ("show", "import", "verify", "config", "approve", "sources add"):
        run(name, HOSTILE + LONG, status=1)
    run("stats", HOSTILE + LONG, status=2)

    assert set(names(root)) - ran == NOT_RUN
    assert "[bold]x[link=y]" in shown[1]
    if as_json:
        assert json.loads(run("show", two))["text"] == HOSTILE + LONG
        run("export", "--format", "jsonl", "--output", folder / "\udcff.jsonl")
    else:
        assert "w" * 200 not in shown[1]
