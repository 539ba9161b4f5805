"""Loads the probe once torch is imported, and installs the hooks that call the other folders."""
