"""Encrypted backups of the whole store: keys, the file format, making one, and restoring one."""
