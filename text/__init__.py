"""Extraction, measures and MinHash as pure functions. No Beam, no I/O."""
