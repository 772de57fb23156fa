"""The process in which a crate is built. It takes JSON on stdin, and gives the bundle on stdout.

The build loads LLVM, of which a framework may have loaded another, and which may end its process.
"""

import json
import sys

from . import _native
from ._errors import BuildError

if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(_native.build(*json.load(sys.stdin)))
    except BuildError as error:
        sys.exit(f"error: {error}")
