"""What an agent or an HTTP client may see and do. The servers ask here, and hold no such rule themselves."""
