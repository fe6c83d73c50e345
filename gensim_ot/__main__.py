"""``python -m gensim_ot`` is the ``gensim-ot`` command."""

import sys

from gensim_ot.app.cli.commands import main

if __name__ == "__main__":
    sys.exit(main())
