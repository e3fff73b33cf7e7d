"""The configuration that makes each agent start memgui's MCP server."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from memgui.formats.agents import AGENTS


class ClientSetup(NamedTuple):
    agent: str
    advice: str
    text: str


def command(store: Path, name: str) -> list[str]:
    """The command line that starts this very installation, from any folder and whatever the PATH."""
    if getattr(sys, "frozen", False):
        # Not memgui-window, which has no console on Windows.
        start = [str(Path(sys.executable).with_stem("memgui"))]
    else:
        # pythonw has no standard streams. -P keeps a project's own files from shadowing a module.
        start = [sys.executable.replace("pythonw.exe", "python.exe"), "-P", "-m", "memgui"]
    return [*start, name, "--store", str(store)]


def setups(store: Path) -> list[ClientSetup]:
    """What to give each app so that it starts the MCP server on this store."""

    def quoted(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    program, *arguments = whole = command(store, "mcp")
    line = subprocess.list2cmdline(whole) if os.name == "nt" else shlex.join(whole)
    as_json = (
        '{\n  "mcpServers": {\n    "memgui": {\n'
        f'      "command": {quoted(program)},\n      "args": {quoted(arguments)}\n    }}\n  }}\n}}'
    )
    as_toml = f"[mcp_servers.memgui]\ncommand = {quoted(program)}\nargs = {quoted(arguments)}"
    clients = [agent.mcp_client for agent in AGENTS if agent.mcp_client]
    texts = {"json": as_json, "toml": as_toml, "shell": line}
    return [
        ClientSetup(client.name, client.advice, f"{client.command} {texts[client.syntax]}".lstrip())
        for client in clients
    ]
