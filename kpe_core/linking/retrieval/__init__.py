"""For step 2, propose: the window in memory, and the search for an article's neighbours."""
