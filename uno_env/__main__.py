"""`python -m uno_env` is the `uno` command."""

import sys

from uno_env.cli import main

if __name__ == "__main__":
    sys.exit(main())
