"""Proposals as rows, and the shortlists that their finders read."""
