"""Linked sources in the window."""
