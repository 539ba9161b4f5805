"""The Python API and the pytest plug-in. They do all their work through the `twinrun` program."""
