"""Fitting what tags need: the lexicon, the name tagger, the ranker and the remembered aliases."""
