#!/usr/bin/python
# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_secgroup_v2
short_description: Manage an OpenStack security group and its rules
version_added: 0.3.0
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - Creates, edits or deletes a security group. New rules go in one request, before any is removed. The diff flags a
    rule that lets everyone in.
  - Deleting a group is refused while a port has it, or a rule of another group names it. The group C(default) is never
    deleted or renamed.
extends_documentation_fragment:
  - stackplan.compute._connection
  - stackplan.compute._resource
  - stackplan.compute._resource.consent
  - stackplan.compute._neutron
options:
  rules:
    description:
      - What the group allows. An entry makes one rule for each of its ports and addresses, up to 10,000 in all.
        O(purge_rules) decides about the rules that are not listed.
      - Rules are compared by meaning, so V(6) is V(tcp), an address is its C(/32), and a repeat counts once.
      - A blank or null value is an error, except in a description. An empty list of ports or addresses makes no rule.
    type: list
    elements: dict
    suboptions:
      direction:
        description: Whether the rule is for traffic that comes in or goes out. It is V(ingress) if left out.
        type: str
        choices: [ingress, egress]
      ethertype:
        description: V(IPv4) or V(IPv6). If left out, it is that of the address. Without an address it is V(IPv4),
          unless only IPv6 has the protocol.
        type: str
      protocol:
        description: A name such as V(tcp), V(udp) or V(icmp), a number up to 255, or V(any). It is V(any) if left out.
        type: str
      ports:
        description: Ports such as V(443), or ranges such as V(8000-8100). They need a protocol that has ports. A rule
          without any is for all ports.
        type: list
        elements: str
      port_range_min:
        description: The first port, in place of O(rules[].ports). For ICMP, the type.
        type: int
      port_range_max:
        description: The last port, which the first one needs. For ICMP, the code.
        type: int
      remote_ip_prefix:
        description: The addresses or ranges at the other end. Everyone is V(0.0.0.0/0), or V(::/0) in IPv6. An ingress
          rule needs either this or O(rules[].remote_group).
        type: list
        elements: str
      remote_group:
        description: The name or id of the group whose ports are at the other end. It may be this group. Any other must
          exist.
        type: str
        aliases: [remote_group_id]
      description:
        description: One line about a new rule. Neutron cannot edit a rule, so one that exists keeps its description,
          and the result lists O(rules) as unverified.
        type: str
  purge_rules:
    description:
      - Whether to remove the rules that O(rules) does not list. Egress rules count only if the task lists an egress
        rule or sets O(delete_default_rules).
      - If it is left out, they are removed from a group that this collection made. On any other group they refuse the
        task.
    type: bool
  delete_default_rules:
    description: Removes the rules that let everything out, which a new group usually has, unless O(rules) lists them.
    type: bool
  stateful:
    description: Whether replies to allowed traffic pass without a rule of their own. It can change only while no port
      has the group.
    type: bool
seealso:
  - module: stackplan.compute.os_port_v2
  - module: stackplan.compute.os_instance_v2
"""

EXAMPLES = r"""
- name: Let everyone reach the web servers, and two offices log in
  stackplan.compute.os_secgroup_v2:
    cloud: mycloud
    name: web
    rules:
      - {protocol: tcp, ports: [80, 443], remote_ip_prefix: 0.0.0.0/0}
      - {protocol: tcp, ports: 22, remote_ip_prefix: [192.0.2.0/24, 198.51.100.7]}

- name: Add a rule to a group, and keep its other rules
  stackplan.compute.os_secgroup_v2:
    cloud: mycloud
    name: db
    purge_rules: false
    rules:
      - {protocol: tcp, ports: 5432, remote_group: web}

- name: Delete a group
  stackplan.compute.os_secgroup_v2:
    cloud: mycloud
    name: old-web
    state: absent
"""

RETURN = r"""
action:
  description: The most disruptive of the changes, which is V(noop), V(create), V(update) or V(delete). V(replace)
    marks a change that is always refused.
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
  sample: security_group web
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
security_group:
  description: The group, or in check mode the group as it would be. Null if it is absent.
  returned: success
  type: dict
  contains:
    id:
      description: Its id.
      type: str
    name:
      description: Its name.
      type: str
    stateful:
      description: Whether replies pass without a rule.
      type: bool
    rules:
      description: All its rules, each with C(direction), C(ethertype), C(protocol), C(port_range_min),
        C(port_range_max), C(remote_ip_prefix), C(remote_group_id) and C(description).
      type: list
      elements: dict
    description:
      description: Its description.
      type: str
    tags:
      description: Its tags, without this collection's marks.
      type: list
      elements: str
    project_id:
      description: The project that it belongs to.
      type: str
    region:
      description: The region that it is in.
      type: str
"""

from ..module_utils._core.module import run_as_module
from ..module_utils._tasks.security_group import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
