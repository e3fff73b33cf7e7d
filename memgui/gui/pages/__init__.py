"""The pages that the sidebar lists."""
