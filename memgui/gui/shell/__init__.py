"""The frame around the pages: the main window, its menus, sidebar and status line."""
