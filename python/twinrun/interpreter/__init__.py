"""Tools for watching a Python program: import hooks, wrappers and its call stack."""
