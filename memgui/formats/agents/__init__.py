"""The agents whose memory memgui finds, and the formats that they keep it in.

To add one, write a module that declares an `Agent`, list it here, and give it a sample in
`tests/formats/agent_samples.py`.
"""

from pathlib import Path

from memgui.formats.agents import (
    basic_memory,
    claude_code,
    claude_export,
    claude_mem,
    codex,
    cursor,
    gemini_cli,
    hermes,
    lapis,
    mcp_memory,
    memory_service,
    openclaw,
    opencode,
    palimem,
)
from memgui.formats.agents.agent import Agent, Sign
from memgui.formats.agents.base import AgentFormat

UNKNOWN = Agent(name="Markdown", actor="another program", sniff=lambda path: Sign.FALLBACK)
"""Whoever wrote Markdown that is no known agent's."""

AGENTS = (
    claude_code.AGENT,
    claude_export.AGENT,
    codex.AGENT,
    gemini_cli.AGENT,
    opencode.AGENT,
    openclaw.AGENT,
    cursor.AGENT,
    hermes.AGENT,
    basic_memory.AGENT,
    palimem.AGENT,
    mcp_memory.AGENT,
    claude_mem.AGENT,
    lapis.AGENT,
    memory_service.AGENT,
    UNKNOWN,
)
"""In the order of discovery. Where two fit a path or a database equally well, the first has it."""
FORMATS = {form.name: form for agent in AGENTS for form in agent.formats}
HOMES = tuple(home for agent in AGENTS for home in agent.homes)
_BY_NAME = {agent.name: agent for agent in AGENTS}


def named(name: str) -> Agent:
    """The agent with a stored name. One that only a later release knows gets the defaults."""
    return _BY_NAME.get(name) or Agent(name=name)


def owner_of(path: Path, form: AgentFormat) -> Agent:
    """The agent that a file or folder in this format most surely belongs to."""
    users = [agent for agent in AGENTS if form in agent.formats]
    return users[0] if len(users) == 1 else max(users, key=lambda agent: agent.sign(path))


def refusal(head: str) -> str | None:
    """For a file that begins like an agent's export which is not read, why, and what to take instead."""
    return next(filter(None, (form.refusal(head) for form in FORMATS.values())), None)
