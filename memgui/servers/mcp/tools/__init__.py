"""The MCP tools, by name."""

from memgui.servers.mcp.tools import memories, review
from memgui.servers.mcp.tools.base import Tool

TOOLS: dict[str, type[Tool]] = {
    "memory_remember": memories.Remember,
    "memory_get": memories.Get,
    "memory_search": memories.Search,
    "memory_update": memories.Update,
    "memory_forget": memories.Forget,
    "memory_journal": memories.Journal,
    "memory_status": memories.Status,
    "memory_consolidate": review.Consolidate,
    "memory_dream": review.Dream,
    "memory_propose": review.Propose,
    "memory_review": review.Review,
    "memory_audit_export": review.AuditExport,
    "memory_export": review.Export,
}
