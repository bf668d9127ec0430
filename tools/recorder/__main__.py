"""Entry point, both on the host and inside the sandbox."""

import shutil
import sys
from pathlib import Path

if __name__ == "__main__":
    # Keep bytecode out of the source tree. Python has already cached this file by the time it runs.
    sys.dont_write_bytecode = True
    shutil.rmtree(Path(__file__).with_name("__pycache__"), ignore_errors=True)

    import cli
    import runner
    import sandbox

    if sys.argv[1:] == [sandbox.INSIDE_FLAG]:
        runner.main()
    else:
        sys.exit(cli.main())
