"""The `wavelane` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would not run until the native code has finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["wavelane" if sys.argv[0].endswith("__main__.py") else sys.argv[0], *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
