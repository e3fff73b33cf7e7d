"""The kinds of proposal, a module each. See `proposals/declaration.py`."""
