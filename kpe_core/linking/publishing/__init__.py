"""Step 4, publish: what a reader would see changed, as events."""
