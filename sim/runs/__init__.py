"""Starting runs, and looking at what they gave."""
