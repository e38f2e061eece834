"""From unlabelled articles to a model folder. Only this package needs torch."""
