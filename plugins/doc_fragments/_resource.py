# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  state:
    description: Whether what the task describes should exist.
    type: str
    choices: [present, absent]
    default: present
  timeout:
    description: Seconds that the whole task may take. After a timeout, the next run takes up the work.
    type: int
    default: 1800
  wait:
    description:
      - With V(false), a plain create, delete, attach, detach or power change of a server or volume returns once the
        cloud has accepted it, and the result lists O(state) or C(power_state) as unverified. Values that are not known
        yet are null.
      - A wait that a later step depends on is never skipped. Other resources are ready at once, and need no wait.
    type: bool
    default: true
  expect_plan:
    description:
      - The ids of the changes that were reviewed, as a check-mode run gathers them in the custom stat
        C(stackplan_plan). If the task plans any other change, it is refused and writes nothing.
      - If it is left out, the variable C(stackplan_plan) takes its place. Without that variable the check is off,
        unless the variable C(stackplan_require_plan) is true, which approves nothing.
      - An empty list, an empty string and null all approve nothing, in the option and in C(stackplan_plan).
      - It has no effect in check mode, and does not stand in for an C(allow_*) option.
    type: list
    elements: str
attributes:
  check_mode:
    description: Can predict its changes without making them.
    support: full
    details: Makes the same plan as a real run and sends no write. It sees the cloud as the run's earlier tasks would
      leave it. Ids that do not exist yet read "(known after apply)", which later tasks accept in check mode and refuse
      in a real run.
  diff_mode:
    description: Shows what it changes, or would change.
    support: full
    details: Lists each value that differs, with what changing it does.
  action_group:
    description: Takes C(module_defaults) from these groups, written as C(group/NAME).
    support: full
    membership:
      - stackplan.compute.openstack
      - stackplan.compute.resources
"""

    CONSENT = r"""
options:
  allow_stopping_for_update:
    description: Permits changes that interrupt a running server or cut it off, such as a resize, removing or
      readdressing a NIC, and taking away its router.
    type: bool
    default: false
  allow_rebuild:
    description:
      - Permits changes that erase a server's local disks, which are a rebuild and shelving a server with ephemeral
        disks.
      - Includes O(allow_stopping_for_update).
    type: bool
    default: false
  allow_replace:
    description:
      - Permits deleting a server or a key pair, and making a new one in its place.
      - Includes O(allow_rebuild) and O(allow_stopping_for_update).
    type: bool
    default: false
"""
