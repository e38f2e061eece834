"""For step 2, propose: pure functions that score pairs, stories and phrases."""
