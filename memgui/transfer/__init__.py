"""Getting memories in and out: find the files, plan the edits, apply them."""
