"""One module for each outside format, between bytes and entries. None knows the store."""
