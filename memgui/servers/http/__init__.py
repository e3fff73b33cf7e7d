"""The HTTP API: Cerememory's protocol, and ekkOS's retention routes."""
