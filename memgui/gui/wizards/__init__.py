"""The wizards: import, export and restore."""
