"""The `peakflock` command."""

import signal
import sys

from peakflock import _native


def main() -> int:
    # Python's own handler would only take note of Ctrl-C until the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    arguments = sys.argv[1:]
    launch = sys.orig_argv[1 : len(sys.orig_argv) - len(arguments)]
    return _native.main([sys.executable, *launch], arguments)


if __name__ == "__main__":
    sys.exit(main())
