"""The benchmark behind scripts/bench. Only peers.py needs more than the standard library."""
