"""Keyphrases, stories and related articles for Japanese news."""
