"""Quantises a model with each format's own library, and plants faults in the result."""
