#!/usr/bin/python
# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_volume_v3
short_description: Manage an OpenStack volume
version_added: 0.1.0
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - Creates, edits, grows or deletes a Cinder volume. An argument that is left out is not managed.
  - A volume is never replaced. A task that asks for a smaller size, or another source, type or zone, is refused.
  - Deleting an attached volume is refused. Check mode lists O(state) as unverified instead, because another
    collection's task may detach it.
extends_documentation_fragment:
  - stackplan.compute._connection
  - stackplan.compute._resource
options:
  name:
    description: The exact name that the volume is found by. If several volumes have it, the task fails and lists their
      ids. With O(id), it renames the volume.
    type: str
  id:
    description: Finds the volume by its id instead. It must exist, unless O(state=absent).
    type: str
  size:
    description:
      - The size in GB. A new volume needs it, unless it copies a snapshot or another volume.
      - A larger size grows the volume in place, even while it is attached. The file system on it does not grow.
    type: int
  description:
    description: One line about the volume.
    type: str
  metadata:
    description: Keys to set. Keys that are not listed stay. Whole numbers, booleans and dates become text; quote
      decimal numbers and times.
    type: dict
  volume_type:
    description: The name or id of the volume's type. The type decides about encryption and multiattach.
    type: str
  availability_zone:
    description: The Cinder zone of the volume.
    type: str
  read_only:
    description: Whether servers may only read it. It can change only while the volume is detached.
    type: bool
  image_id:
    description: The id of an image to fill the volume from. It wins over O(image_name). A volume has one source.
    type: str
  image_name:
    description: The exact name of an image to fill the volume from.
    type: str
  snapshot_id:
    description: The id or exact name of a snapshot to copy.
    type: str
  source_vol_id:
    description: The id or exact name of a volume to copy.
    type: str
  multiattach:
    description: Always an error, which points to O(volume_type). Cinder takes this property from the type alone.
    type: bool
seealso:
  - module: stackplan.compute.os_instance_v2
  - module: stackplan.compute.os_volume_attach_v2
"""

EXAMPLES = r"""
- name: Make a volume, or grow it to this size
  stackplan.compute.os_volume_v3:
    cloud: mycloud
    name: db1-logs
    size: 50
    metadata:
      backup: daily

- name: Make a bootable volume
  stackplan.compute.os_volume_v3:
    cloud: mycloud
    name: db2-root
    size: 20
    image_name: debian-12

- name: Delete a volume and its data
  stackplan.compute.os_volume_v3:
    cloud: mycloud
    name: db1-logs
    state: absent
"""

RETURN = r"""
action:
  description: The most disruptive of the changes, which is V(noop), V(create), V(update) or V(delete). V(replace) marks
    a change that is always refused.
  returned: always
  type: str
changes:
  description: The plan, in the form that M(stackplan.compute.os_instance_v2) returns.
  returned: always
  type: list
  elements: dict
unverified:
  description: The arguments that could not be confirmed, such as one that names what does not exist in check mode.
  returned: always
  type: list
  elements: str
resource:
  description: What the plan is about.
  returned: once a plan was made
  type: str
  sample: volume db1-logs
target:
  description: The names of the C(cloud), C(project) and C(region) that the plan is for.
  returned: once a plan was made
  type: dict
refused:
  description: True if the plan may not be applied. Nothing was written.
  returned: on a refusal
  type: bool
done:
  description: The writes that were sent before the failure.
  returned: on a failure while applying
  type: list
  elements: str
volume:
  description: The volume, or in check mode the volume as it would be. Null if it is absent.
  returned: success
  type: dict
  contains:
    id:
      description: The volume's id.
      type: str
    name:
      description: Its name.
      type: str
    status:
      description: Cinder's status.
      type: str
      sample: available
    size:
      description: Its size in GB.
      type: int
    description:
      description: Its description.
      type: str
    metadata:
      description: Its metadata, whoever set it.
      type: dict
    volume_type:
      description: Its type.
      type: str
    availability_zone:
      description: Its zone.
      type: str
    read_only:
      description: Whether servers may only read it.
      type: bool
    multiattach:
      description: Whether several servers can hold it.
      type: bool
    image_id:
      description: The id of the image that it came from, or null.
      type: str
    image_name:
      description: The name of that image.
      type: str
    snapshot_id:
      description: The id of the snapshot that it came from, or null.
      type: str
    source_vol_id:
      description: The id of the volume that it came from, or null.
      type: str
    region:
      description: The region that it is in.
      type: str
"""

from ..module_utils._core.module import run_as_module
from ..module_utils._tasks.volume import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
