"""The formats that agents keep their own memory in. Each module gives one `AgentFormat`."""

from memgui.formats.agents import (
    claude_export,
    claude_mem,
    claude_transcripts,
    lapis,
    mcp_memory,
    memory_service,
    notes,
    palimem,
)

FORMATS = {
    one.name: one
    for one in (
        *(
            notes.MARKDOWN,
            notes.HERMES,
            notes.CODEX,
            mcp_memory.FORMAT,
            claude_transcripts.FORMAT,
            claude_export.FORMAT,
        ),
        *(palimem.FORMAT, lapis.FORMAT, claude_mem.FORMAT, memory_service.FORMAT),
    )
}
