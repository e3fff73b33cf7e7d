"""Erasing for good, and the tombstones that keep it so."""
