"""Picks the pairs of memories that are worth judging, without comparing each with all."""
