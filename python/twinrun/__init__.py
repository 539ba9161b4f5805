"""Loads twinrun's C++ probe, and tells it what only Python knows: names, steps and generators."""
