"""What an agent may see and do. The servers ask here, and hold no such rule themselves."""
