"""Walk through a server and then a deployment on devcloud, and check each step's outcome: python -m tools.demo"""

from __future__ import annotations

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from tools.devcloud import Account, Devcloud, default_directory
from tools.env import ROOT

PROJECT = "shop"


def run_playbook(
    playbook: str, clouds_yaml: Path, cloud: str, title: str, *arguments: str, quiet: bool = False
) -> tuple[int, str]:
    command = ["ansible-playbook", playbook, *arguments]
    if not quiet:
        print(f"\n=== {title}\n$ {shlex.join(command)}", flush=True)
    variables = {name: value for name, value in os.environ.items() if not name.startswith("OS_")} | {
        "OS_CLIENT_CONFIG_FILE": str(clouds_yaml),
        "OS_CLOUD": cloud,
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
                # After a refusal's message, Ansible prints the whole result on one line.
                print(re.sub(r"(FAILED! => )\{.*\}", r"\1{...}", line), end="", flush=True)
    return process.returncode, output


def expect(outcome: tuple[int, str], code: int, pattern: str) -> None:
    status, output = outcome
    if status != code or not re.search(pattern, output):
        sys.exit(f"The demo expected exit status {code} and /{pattern}/, but got {status} and:\n{output}")


def show_server(clouds_yaml: Path) -> None:
    play = partial(run_playbook, "examples/demo.yml", clouds_yaml, "demo")
    expect(play("Remove an earlier demo", "-e", "demo_state=absent", quiet=True), 0, "failed=0")
    expect(play("1. Preview a server and its volume: nothing is written", "--check", "--diff"), 0, r"changed=3\b")
    expect(play("2. Apply"), 0, r"changed=3\b")


def show_deployment(clouds_yaml: Path, project: Account) -> None:
    play = partial(run_playbook, "examples/deployment.yml", clouds_yaml, project.name)
    teardown = "-e", "example_state=absent"
    expect(play("Remove an earlier demo", *teardown, quiet=True), 0, "failed=0")
    expect(play("3. Plan a whole deployment in an empty project", "--check", "--diff"), 0, "Plan: 7 to create")
    expect(play("4. Apply"), 0, r"changed=1\b")
    expect(play("5. Run it again: nothing to do"), 0, r"changed=0\b")
    open_ssh(project)
    drift = play("6. Someone has opened port 22 by hand, and a preview finds that", "--check", "--diff")
    expect(drift, 0, r"(?s)tcp 22.*Plan: 1 to update")
    refusal = play("7. Another image would erase the root disk, so all of the task is refused", "-e", "image=debian")
    expect(refusal, 2, r"(?s)allow_rebuild.*changed=0\b")
    expect(play("8. Tear it down", "--diff", *teardown), 0, r"changed=1\b")
    networks = project.neutron.get("/networks", project_id=project.project_id)["networks"]
    if left := [*project.nova.get("/servers")["servers"], *project.cinder.get("/volumes")["volumes"], *networks]:
        sys.exit(f"The demo expected an empty project, but found {[each['name'] for each in left]}")


def open_ssh(project: Account) -> None:
    """Add a rule to the deployment's security group, as someone might in Horizon."""
    (group,) = project.neutron.get("/security-groups", name="web")["security_groups"]
    rule = {"direction": "ingress", "protocol": "tcp", "port_range_min": 22, "port_range_max": 22}
    project.neutron.post("/security-group-rules", {"security_group_rule": {"security_group_id": group["id"], **rule}})


def own_project(devcloud: Devcloud) -> Account:
    """Return a login to the deployment's project, which the first demo makes."""
    admin = Account(devcloud, "admin", "admin")
    if not admin.keystone.get("/projects", name=PROJECT)["projects"]:
        admin.add_project(PROJECT, user="demo")
    return Account(devcloud, PROJECT, "demo")


def main() -> None:
    devcloud = Devcloud(default_directory())
    with tempfile.TemporaryDirectory() as directory:
        clouds_yaml = Path(directory, "clouds.yaml")
        clouds = {name: devcloud.cloud_entry(name, "demo") for name in ("demo", PROJECT)}
        clouds_yaml.write_text(json.dumps({"clouds": clouds}))
        show_server(clouds_yaml)
        show_deployment(clouds_yaml, own_project(devcloud))
    print("The project is empty again. `make down` stops the cloud.")


if __name__ == "__main__":
    main()
