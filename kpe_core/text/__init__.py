"""From an article's text to tokens and candidate phrases."""
