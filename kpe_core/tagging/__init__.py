"""From an article's tokens to its tags: candidates, names, features, people, aliases, a shortlist, and the choice."""
