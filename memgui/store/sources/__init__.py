"""What the store knows of outside files: links, placements, versions and earlier imports."""
