"""Whole copies of a store: taking, checking and restoring one, and the list of backups."""
