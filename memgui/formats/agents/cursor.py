"""Cursor: a project's rules. It keeps no memory on disk."""

from memgui.formats.agents.agent import Agent, McpClient, Sign

AGENT = Agent(
    name="Cursor",
    mcp_client=McpClient("Cursor", "Add this to ~/.cursor/mcp.json.", "json"),
    instruction_files=(".cursorrules",),
    rule_suffixes=(".mdc",),
    in_project=(".cursor/rules",),
    folders=(".cursor",),
    marks=(".cursor", ".cursorrules"),
    sniff=lambda path: Sign.LIKELY if path.suffix == ".mdc" else Sign.NONE,
)
