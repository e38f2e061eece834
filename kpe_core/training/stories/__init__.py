"""Fits the part of a model that links articles."""
