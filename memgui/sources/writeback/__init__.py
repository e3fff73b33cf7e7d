"""Writing a person's changes to agents' files."""
