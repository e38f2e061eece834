"""`kpe poll`: a feed is fetched (fetching), its new items are chosen (selection), sent, and remembered (memory)."""
