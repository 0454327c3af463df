"""The wheel's `drumlin` command, which becomes the program in the package's bin/.

It lies outside the package, so that starting it imports neither Drumlin nor pyarrow.
"""

import importlib.util
import os
import signal
import sys
from pathlib import Path


def _arrow_folder() -> Path:
    spec = importlib.util.find_spec("pyarrow")
    if spec is None or spec.origin is None:
        sys.exit("error: drumlin needs pyarrow, which is not installed; run `pip check`")
    package = Path(spec.origin).parent
    # A wheel holds its libraries. Conda keeps them in the environment's lib/.
    return package if any(package.glob("libarrow.so.*")) else Path(sys.base_prefix, "lib")


def main() -> None:
    site = Path(__file__).parent
    if (arrow := _arrow_folder()).resolve() != site.resolve() / "pyarrow":
        folders = [os.environ.get("LD_LIBRARY_PATH"), str(arrow)]
        os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))
    if not os.environ.get("DRUMLIN_PYTHON"):
        os.environ["DRUMLIN_PYTHON"] = sys.executable
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = str(site / "drumlin/bin/drumlin")
    os.execv(program, [program, *sys.argv[1:]])
