#!/usr/bin/python
# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_fleet_v2
"""

from ..module_utils._tasks.fleet import TASK
from ..module_utils._tasks.module import run_as_module


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
