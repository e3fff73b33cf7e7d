"""The Timeline page: how the whole store fades."""
