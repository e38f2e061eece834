"""Neighbours, stories and revisions over a rolling window of articles."""
