#!/usr/bin/python
# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_volume_attach_v2
short_description: Attach a volume to an OpenStack server
version_added: 0.1.0
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - Attaches or detaches one volume, and waits until Nova and Cinder agree on the outcome. The arguments are those of
    Terraform's C(openstack_compute_volume_attach_v2), with additions.
  - A volume that another server holds is refused, unless it is a multiattach volume.
  - Detaching keeps the volume and its data, and a root volume is refused. With O(state=absent), a server or volume that
    is gone is no error.
extends_documentation_fragment:
  - stackplan.compute._connection
  - stackplan.compute._resource
options:
  instance_id:
    description: The server's id or exact name. Required, unless O(id) is given.
    type: str
    aliases: [instance]
  volume_id:
    description: The volume's id or exact name. Required, unless O(id) is given.
    type: str
    aliases: [volume]
  id:
    description: Both at once, as C(SERVER/VOLUME), which is how Terraform identifies an attachment.
    type: str
  device:
    description: The device to ask for, such as V(/dev/vdc). Most hypervisors choose their own, so it is not compared.
      RV(attachment.device) has the one that Nova assigned.
    type: str
  tag:
    description: A label that the guest sees beside the disk in its metadata. To change it, detach the volume first.
    type: str
  multiattach:
    description: Accepted for Terraform's sake, and without effect. The volume itself tells whether it can be shared.
    type: bool
  delete_on_termination:
    description: Whether deleting the server deletes the volume. It does not unless this is V(true). Changed in place.
    type: bool
  vendor_options:
    description: Terraform's switches for unusual clouds. A list of one dictionary is accepted too.
    type: dict
    suboptions:
      ignore_volume_confirmation:
        description: Asks only Nova, for a cloud without version 3 of the Block Storage API. O(volume_id) must then be
          an id.
        type: bool
seealso:
  - module: stackplan.compute.os_instance_v2
  - module: stackplan.compute.os_volume_v3
"""

EXAMPLES = r"""
- name: Attach a volume
  stackplan.compute.os_volume_attach_v2:
    cloud: mycloud
    instance: db1
    volume: db1-logs
    tag: logs
  register: logs

- name: Show its device
  ansible.builtin.debug:
    var: logs.attachment.device

- name: Detach it, and keep its data
  stackplan.compute.os_volume_attach_v2:
    cloud: mycloud
    instance: db1
    volume: db1-logs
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
  sample: attachment db1/db1-logs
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
attachment:
  description: The attachment, or in check mode the attachment as it would be. Null if it is absent.
  returned: success
  type: dict
  contains:
    id:
      description: The ids of the server and the volume, joined by a slash.
      type: str
    instance_id:
      description: The server's id.
      type: str
    volume_id:
      description: The volume's id.
      type: str
    device:
      description: The device that Nova assigned. The guest may use another name.
      type: str
      sample: /dev/vdb
    tag:
      description: The disk's label, or null.
      type: str
    multiattach:
      description: Whether the volume can be shared. Null if it does not exist yet, or Cinder was not asked.
      type: bool
    delete_on_termination:
      description: Whether the volume is deleted with the server.
      type: bool
    region:
      description: The region that both are in.
      type: str
"""

from ..module_utils._core.module import run_as_module
from ..module_utils._tasks.attachment import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
