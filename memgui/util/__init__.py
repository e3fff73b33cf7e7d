"""Small helpers that know nothing of memories: time, files, words, progress and credentials."""
