"""Python imports this as it starts, because twinrun puts its folder on PYTHONPATH.

It starts the probe when torch is imported, and then runs the user's own sitecustomize, which this
file shadows. A wrapper script may run any Python, so even Python 2 must be able to read this file.
"""

import os
import sys

if sys.version_info >= (3, 10):  # noqa: UP036 (an older one cannot read the rest)
    from twinrun.boot import boot

    boot()

_here = os.path.dirname(__file__)  # noqa: PTH120 (pathlib would slow every Python's start)
_place = sys.path.index(_here)
_own = sys.modules.pop(__name__)
sys.path[:] = [folder for folder in sys.path if folder != _here]
try:
    __import__(__name__)
except ImportError as error:
    if __name__ not in str(error):
        raise
finally:
    sys.modules.setdefault(__name__, _own)
    sys.path.insert(_place, _here)
