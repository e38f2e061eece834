"""The service: PREFIX.articles -> analysing -> PREFIX.log -> linking -> the event topics. Start at worker.py."""
