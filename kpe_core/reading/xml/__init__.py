"""RSS, Atom, WordPress exports and NewsML. Each item becomes the fields that the same article would have in JSON."""
