"""What the tasks of a review have found, for the play that ends it. The playbooks preview and drift are reviews."""

from __future__ import annotations

import json
import os
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from ansible import constants
from ansible.errors import AnsibleError
from ansible.utils.collection_loader import AnsibleCollectionConfig  # type: ignore[attr-defined]

from ..module_utils._cloud.shared import write_privately
from ..module_utils._core.plan import ACTIONS
from ..module_utils._json import Json
from ._summary import kind_and_name

REVIEW = "_stackplan_review"  # The variable that those playbooks set.


def run_directory() -> Path:
    """Return the directory that only this run can read, and that Ansible removes at its end."""
    return Path(constants.DEFAULT_LOCAL_TMP)  # type: ignore[attr-defined]


def forecast_directory() -> Path:
    """Return the directory in which the tasks of a preview keep what they would change."""
    return run_directory() / "stackplan-forecast"


def _reports() -> Path:
    return run_directory() / "stackplan-review"


def report(task: str, result: Json, is_hidden: bool) -> None:
    """Keep the findings of one task. Of one with no_log, only its name and its actions are kept."""
    examined = [each for each in result.get("members", [result]) if "resource" in each and not each.get("pending")]
    hidden = f"the task {task} (hidden by no_log)"
    problem = result.get("msg") if result.get("refused") or result.get("failed") else None
    findings = {
        "actions": [each["action"] for each in examined],
        "changed": [hidden if is_hidden else " ".join(kind_and_name(each)) for each in examined if each["changes"]],
        "examined": len(examined) or int(result.get("members") == []),  # A group that is gone was examined too.
        "problems": [f"Refused or failed: {hidden}." if is_hidden else problem] if problem else [],
    }
    _reports().mkdir(mode=0o700, exist_ok=True)
    write_privately(_reports() / f"{time.time_ns()}-{os.getpid()}.json", json.dumps(findings).encode())


def findings() -> Json:
    """Return the count of each action, the resources that differ, and the lines of all refusals and failures."""
    reports = [json.loads(path.read_bytes()) for path in sorted(_reports().glob("*.json"))]
    actions = Counter(action for each in reports for action in each["actions"])
    problems = dict.fromkeys(problem for each in reports for problem in each["problems"])
    return {
        "counts": {action: actions[action] for action in ACTIONS} | {"refused": len(problems)},
        "examined": sum(each["examined"] for each in reports),
        "changed": list(dict.fromkeys(name for each in reports for name in each["changed"])),
        "problems": [line for problem in problems for line in problem.splitlines()],
    }


def playbook_to_review(variables: Mapping[str, Any], given: str) -> str:
    """Return what a review imports, and let Ansible find that playbook's roles and collections as it would alone."""
    if {"always", "tagged"}.intersection(variables["ansible_skip_tags"]):
        raise AnsibleError("A review cannot skip the tag always, which its last play has.")
    if not given:
        return "resources.yml"
    # This collection's tasks write nothing in a review in any case. Other modules need --check for that.
    if not (variables["ansible_check_mode"] and variables["ansible_diff_mode"]):
        raise AnsibleError("Run this with --check --diff. In AWX, choose the job type Check and turn on Show Changes.")
    if not given.endswith((".yml", ".yaml")):
        return given
    path = Path(given).expanduser().absolute()
    config = cast(Any, AnsibleCollectionConfig)
    config.default_collection = None  # Otherwise a role of this collection would win over the user's of that name.
    config.playbook_paths = [str(path.parent), *(str(Path(each).parent) for each in config.playbook_paths)]
    return str(path)
