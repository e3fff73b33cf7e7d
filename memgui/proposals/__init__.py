"""Clean-ups that wait for a person: one finder for each kind, and one way of deciding for all."""
