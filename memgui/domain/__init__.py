"""The rules and wording of a memory that need no store: its fields, decay, settings and differences."""
