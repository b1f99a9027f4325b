"""Starts lastprof's agent from the front of PYTHONPATH, then runs the sitecustomize that it hides.

Every Python that the program starts loads this file, even Python 2, so it defines no functions.
"""
import os
import sys

try:
    if sys.version_info >= (3, 6):
        import lastprof_agent
        lastprof_agent.start()
finally:
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        # The import that is running this file fails unless it finds some module there.
        sys.modules.setdefault(__name__, own)
