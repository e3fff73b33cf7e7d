"""Work that runs by itself or beside the window: the schedule, child processes and the service loop."""
