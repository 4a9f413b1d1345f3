"""Walk through examples/demo.yml on devcloud, and check each step's outcome: python -m tools.demo"""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys

from tools.devcloud import default_directory
from tools.env import ROOT


def play(title: str, *arguments: str, quiet: bool = False) -> tuple[int, str]:
    command = ["ansible-playbook", "examples/demo.yml", *arguments]
    if not quiet:
        print(f"\n=== {title}\n$ {shlex.join(command)}", flush=True)
    variables = {name: value for name, value in os.environ.items() if not name.startswith("OS_")} | {
        "OS_CLIENT_CONFIG_FILE": str(default_directory() / "clouds.yaml"),
        "OS_CLOUD": "demo",
        "ANSIBLE_LOCALHOST_WARNING": "false",
        "ANSIBLE_INVENTORY_UNPARSED_WARNING": "false",
        "ANSIBLE_FORCE_COLOR": str(sys.stdout.isatty()),
    }
    output = ""
    with subprocess.Popen(
        command, cwd=ROOT, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        for line in process.stdout or ():
            output += line
            if not quiet:
                print(line, end="", flush=True)
    return process.returncode, output


def expect(outcome: tuple[int, str], code: int, pattern: str) -> None:
    status, output = outcome
    if status != code or not re.search(pattern, output):
        sys.exit(f"The demo expected exit status {code} and /{pattern}/, but got {status} and:\n{output}")


def main() -> None:
    expect(play("Remove an earlier demo", "-e", "demo_state=absent", quiet=True), 0, "failed=0")
    expect(play("1. Preview: nothing is written", "--check", "--diff"), 0, r"changed=3\b")
    expect(play("2. Apply"), 0, r"changed=3\b")
    expect(play("3. Run it again: nothing to do"), 0, r"changed=0\b")
    refusal = play("4. Another image would erase the root disk, so it is refused", "-e", "image=debian")
    expect(refusal, 2, r"(?s)allow_rebuild.*changed=0\b")
    print("That refusal was the point: the server is untouched. `make down` stops the cloud.")


if __name__ == "__main__":
    main()
