"""Compare methods on labelled articles: labels in, runs of each method, measures, and a report out."""
