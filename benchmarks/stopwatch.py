"""Run a command, and write its seconds and peak memory to a file: stopwatch.py FILE COMMAND...

A child's peak starts at its parent's, so the parent has to be a process this small.
"""

import os
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    started = time.perf_counter()
    _pid, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
    Path(sys.argv[1]).write_text(f"{time.perf_counter() - started} {usage.ru_maxrss / 1024}")
    sys.exit(os.waitstatus_to_exitcode(status))
