#!/usr/bin/python
# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_keypair_v2
short_description: Manage an OpenStack key pair
version_added: 0.3.0
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - Uploads, replaces or deletes a public SSH key. It never generates a private key. A key pair belongs to the user who
    logs in, and not to the project.
  - Deleting it is refused while one of that user's servers in this project has it. Servers in other projects are not
    checked.
extends_documentation_fragment:
  - stackplan.compute._connection
  - stackplan.compute._resource
  - stackplan.compute._resource.consent
options:
  name:
    description: Its name, made of letters, digits, spaces and any of C(_-@.). A dot or an C(@) needs Nova 2.92.
    type: str
    required: true
    aliases: [id]
  public_key:
    description:
      - One public key in OpenSSH's form, and not a path. A new key pair needs it. Its comment is not compared.
      - Another key needs O(allow_replace), since the key pair is deleted and made again. Servers keep the old key
        until they are rebuilt.
    type: str
seealso:
  - module: stackplan.compute.os_instance_v2
"""

EXAMPLES = r"""
- name: Upload a key
  stackplan.compute.os_keypair_v2:
    cloud: mycloud
    name: deploy
    public_key: "{{ lookup('ansible.builtin.file', '~/.ssh/id_ed25519.pub') }}"

- name: Give it another key
  stackplan.compute.os_keypair_v2:
    cloud: mycloud
    name: deploy
    public_key: "{{ lookup('ansible.builtin.file', 'new_key.pub') }}"
    allow_replace: true

- name: Delete a key pair
  stackplan.compute.os_keypair_v2:
    cloud: mycloud
    name: deploy
    state: absent
"""

RETURN = r"""
action:
  description: One of V(noop), V(create), V(replace) and V(delete).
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
  sample: key_pair deploy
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
key_pair:
  description: The key pair, or in check mode the key pair as it would be. Null if it is absent.
  returned: success
  type: dict
  contains:
    id:
      description: The same as its name.
      type: str
    name:
      description: Its name.
      type: str
    public_key:
      description: The public key.
      type: str
    fingerprint:
      description: The key's MD5 fingerprint, as Nova shows it.
      type: str
    region:
      description: The region that it is in.
      type: str
"""

from ..module_utils._core.module import run_as_module
from ..module_utils._tasks.key_pair import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
