"""The trained model as it is served: background counts, encoder and tagger, without torch."""
