"""The SQLite store. All SQL lives in this package, and every change goes through `write.apply`."""
