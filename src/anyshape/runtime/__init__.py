"""Loading and running machine code: the entry point, scratch memory and threads."""
