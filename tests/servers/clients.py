"""Real clients of real server processes."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import httpx
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from memgui.access import client_config

TOKEN = "a-token-for-tests"


class Agent:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client
        self.heard = []

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def attempt(self, tool, **arguments):
        result = self._portal.call(self._client.call_tool, f"memory_{tool}", arguments)
        self.heard.append(result.content[0].text)
        return not result.is_error, result.content[0].text

    def __call__(self, tool, **arguments):
        worked, text = self.attempt(tool, **arguments)
        assert worked, text
        return json.loads(text)

    def refusal(self, tool, **arguments):
        worked, text = self.attempt(tool, **arguments)
        assert not worked, text
        assert "unexpected" not in text
        return text


@contextmanager
def mcp_agent(path, name="coder", start=None, **options):
    """Started with the very command that the Connect dialog shows, unless `start` is given."""
    program, *arguments = (
        [*start, "mcp", "--store", str(path)] if start else client_config.command(path, "mcp")
    )
    server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ), cwd=path.parent)
    client = Client(server, client_info=Implementation(name=name, version="1"), **options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Agent(portal, client)


@contextmanager
def http_server(path, token=TOKEN, start=(sys.executable, "-m", "memgui")):
    command = [*start, "serve", "--store", path, "--port", "0", "--json"]
    environment = os.environ | ({"MEMGUI_TOKEN": token} if token else {})
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client:
                yield client
        finally:
            process.terminate()
    assert process.returncode == (1 if os.name == "nt" else 0)  # on Windows, terminating kills
