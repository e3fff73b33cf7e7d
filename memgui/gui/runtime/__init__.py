"""What runs behind the window: its link to the store, its threads, timers and child processes."""
