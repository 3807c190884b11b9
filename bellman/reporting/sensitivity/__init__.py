"""Where the optimal policy changes, for a terminal, for a program and as a page with charts."""
