"""Credentials are masked on their way out of the store, and put back in what returns to it."""
