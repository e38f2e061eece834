"""Step 3, apply: changes to articles, stories, themes, tags and lists. Each module owns one kind of state."""
