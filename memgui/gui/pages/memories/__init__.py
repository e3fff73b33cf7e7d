"""The Memories page: the list, and the pane that shows and edits one memory."""
