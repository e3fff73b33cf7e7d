"""What happens to a memory over time: recall, ticks, the timeline, forgetting and compacting."""
