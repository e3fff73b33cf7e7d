"""Does the main job with an installed memgui, in a temporary home outside the checkout.

    python packaging/check.py FOLDER [--model FOLDER] [--pictures FOLDER]

The first folder holds the two programs: a virtual environment's `bin`, or the bundle. It needs a display.
"""

import argparse
import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 120
# Only a plugin of detect-secrets knows this kind of key, which is made up.
LEAKED = "SK" + "0123456789abcdef" * 2
NOTES = f"""\
- Staging listens on port 5433
- Deploys go out on Tuesdays
- Deploys go out on Tuesdays
- The text messages are sent with {LEAKED}
- Lunch is at noon in the café
"""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise SystemExit(f"FAILED  {what}: {found!r} instead of {wanted!r}")
    print(f"ok  {what}", flush=True)


def soon(condition: Callable[[], object]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.3)
    return bool(met)


class Installation:
    def __init__(self, programs: Path, home: Path) -> None:
        self._programs, self.home = programs, home
        foreign = ("MEMGUI_", "XDG_", "PYTHON", "QT_", "CLAUDE_", "CODEX_", "GEMINI_", "HERMES_")
        self._environment = {
            "XAUTHORITY": str(Path.home() / ".Xauthority"),  # the display's key stays in the real home
            **{name: value for name, value in os.environ.items() if not name.startswith(foreign)},
            **dict.fromkeys(
                ("HOME", "USERPROFILE", "LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), str(home)
            ),
        }

    def start(self, program: str, *arguments: str | Path) -> "subprocess.Popen[str]":
        pipes: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [self._programs / program, *arguments]
        return subprocess.Popen(command, cwd=self.home, env=self._environment, encoding="utf-8", **pipes)

    def run(self, *arguments: str | Path) -> Any:
        process = self.start("memgui", *arguments, "--json")
        try:
            output, complaints = process.communicate(timeout=PATIENCE_SECONDS)
        finally:
            process.kill()
        # Qt only warns of an icon that it cannot find.
        if process.returncode or any(sign in complaints for sign in ("Traceback", ".svg")):
            raise SystemExit(
                f"FAILED  memgui {arguments[0]}, with status {process.returncode}:\n{complaints}"
            )
        return json.loads(output)

    def first_hit(self, *arguments: str) -> list[str]:
        return [record["text"] for record in self.run("search", *arguments)["records"][:1]]


def window_jobs(memgui: Installation) -> None:
    """Left to itself, the window consolidates in one child process and serves from another."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def serving() -> bool:
        with closing(HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
            try:
                connection.request("GET", "/health")
                return connection.getresponse().status == 200
            except OSError:
                return False

    memgui.run("config", "http.port", str(port))
    memgui.run("config", "http.with_window", "true")
    with memgui.start("memgui-window") as window:
        try:
            expect("the window serves HTTP", soon(lambda: window.poll() is not None or serving()), True)
            expect("the window stays open", window.poll() is None or window.communicate()[1], True)
            expect("the window consolidates", soon(lambda: memgui.run("proposals")["proposals"]), True)
        finally:
            window.kill()
    expect("the server ends with the window", soon(lambda: not serving()), True)


def main_job(memgui: Installation) -> None:
    found = {one["kind"]: one["id"] for one in memgui.run("consolidate")["proposals"]}
    expect("consolidate", sorted(found), ["duplicate", "secret"])
    memgui.run("approve", found["duplicate"])
    for kind in ("cma", "html"):
        exported = memgui.run("export", "--format", kind, "--output", f"memories.{kind}")
        expect(f"approve, and export as {kind}", exported["record_count"], 4)
    (memgui.home / "passphrase").write_text("open sesame please", encoding="utf-8")
    backup = memgui.run("backup", "--to", "backups", "--passphrase-file", "passphrase")["path"]
    memgui.run("restore", backup, "--store", "restored.db", "--passphrase-file", "passphrase")
    hit = memgui.first_hit("café", "--store", "restored.db")
    expect("backup, restore and search", hit, ["Lunch is at noon in the café"])


def agent(memgui: Installation) -> None:
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "check", "version": "1"},
    }
    recall = {"name": "memory_search", "arguments": {"query": "staging"}}
    with memgui.start("memgui", "mcp") as server:
        assert server.stdin and server.stdout
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": recall},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            reply = server.stdout.readline() if "id" in message else ""
        expect("recall over MCP", "port 5433" in reply or reply + server.communicate()[1], True)


def main() -> None:
    def folder(name: str) -> Path:
        return Path(name).resolve()

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("programs", type=folder)
    parser.add_argument("--model", type=folder, help="a folder that holds the model; else it is downloaded")
    parser.add_argument("--pictures", type=folder, help="a folder in which to keep the screenshots")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        memgui = Installation(given.programs, Path(home))
        (memgui.home / "MEMORY.md").write_text(NOTES, encoding="utf-8")
        expect("import", memgui.run("import", "MEMORY.md")["imported"], 5)
        window_jobs(memgui)
        main_job(memgui)
        memgui.run("index", *(("--model", given.model) if given.model else ()))
        expect("search by meaning", memgui.first_hit("midday meal"), ["Lunch is at noon in the café"])
        agent(memgui)
        picture = (given.pictures or memgui.home) / "demo.png"
        memgui.run("demo", "--page", "timeline", "--screenshot", picture)
        expect("the demo, with its icons and chart", picture.stat().st_size > 50_000, True)


if __name__ == "__main__":
    main()
