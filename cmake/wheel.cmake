# A wheel holds a whole installation in twinrun/prefix, as pyproject.toml asks. The Python API is put
# beside that folder, where `import twinrun` finds it. The kit keeps a copy of its own, which hides
# this one in a program that is being recorded.
set(package "${SKBUILD_PLATLIB_DIR}/twinrun")
install(FILES python/twinrun/__init__.py python/twinrun/py.typed DESTINATION "${package}")
install(DIRECTORY python/twinrun/api DESTINATION "${package}" PATTERN __pycache__ EXCLUDE)
