"""The published extraction methods, each a set of parameters that makes a ranker."""
