"""One small finder for each kind of proposal. A finder only reads."""
