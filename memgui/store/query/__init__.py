"""Reading many memories at once: filters, order, search, counts and totals."""
