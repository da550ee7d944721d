"""`python -m ashlab`, for where the program is not on the path."""

import subprocess
import sys

from ._command import program

if __name__ == "__main__":
    try:
        sys.exit(subprocess.call([program(), *sys.argv[1:]]))
    except KeyboardInterrupt:
        sys.exit(130)
