"""The names of the built-in agent programs, which are those of the files in agents/programs/.

None of the files is loaded for this, so a plan can be checked without the layers above it.
"""

from pathlib import Path
from pkgutil import iter_modules

_FOLDER = Path(__file__).parent / "agents" / "programs"

PROGRAM_NAMES = tuple(sorted(module.name for module in iter_modules([str(_FOLDER)])))
SUPERSET_NAMES = ("superset", "paradev")
"""Of Superset's CLI."""
