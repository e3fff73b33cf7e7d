"""The Review page: the queue of proposals, and the pane that decides one."""
