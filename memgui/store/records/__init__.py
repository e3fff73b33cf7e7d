"""Memories and the journal as rows: the one write path, its steps, their history and undo."""
