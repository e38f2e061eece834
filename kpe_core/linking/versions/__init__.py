"""Step 1, judge: which record of an article counts, and whether it may be shown."""
