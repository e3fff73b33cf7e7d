"""What a person does with memories: reading, editing, recalling and forgetting them, and their upkeep."""
