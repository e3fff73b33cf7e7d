"""The formats that agents keep their own memory in. Each module gives one `Format`."""

from memgui.formats.agents import (
    claude_export,
    claude_mem,
    graph,
    lapis,
    memory_service,
    notes,
    palimem,
    transcripts,
)

FORMATS = {
    one.name: one
    for one in (
        *(notes.MARKDOWN, notes.HERMES, notes.CODEX, graph.FORMAT, transcripts.FORMAT, claude_export.FORMAT),
        *(palimem.FORMAT, lapis.FORMAT, claude_mem.FORMAT, memory_service.FORMAT),
    )
}
