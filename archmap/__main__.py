"""Entry for `python -m archmap` and `python CHECKOUT/archmap`."""

import os
import sys

if __name__ == "__main__":
    # Python put this folder, or the working directory, first on the path; the latter may be the mapped project.
    package = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) not in (package, os.getcwd())]
    if os.path.dirname(package) not in sys.path:
        sys.path.insert(0, os.path.dirname(package))

    from archmap.cli import command

    command()
