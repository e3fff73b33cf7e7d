"""Reading linked sources into the store. Nothing here writes to a source."""
