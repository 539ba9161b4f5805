"""The link to the C++ probe and the launcher: their functions, settings and data."""
