"""Agents' own files and databases: finding them, staying in step, and writing back."""
