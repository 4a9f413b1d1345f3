#!/usr/bin/python
# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_deployment
short_description: Manage OpenStack servers and all that is around them in one task
version_added: 0.3.0
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - Makes one plan for up to 10,000 resources. If any part of it is refused, nothing is written.
  - An entry of a list takes the arguments of its module, without the connection options, O(state), O(timeout), O(wait)
    and O(expect_plan). The C(allow_*) options at the top level cover each entry that does not give its own.
  - The order of the work comes from the names that the entries mention. For a value that only applying reveals, such as
    an address, use the filter P(stackplan.compute.ref#filter).
  - Each resource carries the marks of the deployment and of its entry, so one that was renamed by hand is renamed back.
    To rename it yourself, give its old name in the entry's C(previous_names). Key pairs, server groups and attachments
    do not take that.
  - A marked resource that is no longer listed is deleted last, within O(max_prune). An omitted list is an empty one, and
    a blank list is an error. O(state=absent) deletes all that is marked, and needs only O(name).
  - Key pairs and server groups cannot carry a mark. They are deleted only with O(state=absent), if they are listed,
    match their entries, are unused, and are named C(NAME) or C(NAME-...) after the deployment.
extends_documentation_fragment:
  - stackplan.compute._connection
  - stackplan.compute._resource
  - stackplan.compute._resource.consent
options:
  name:
    description: The deployment's name. Another name is another deployment, unless O(previous_names) has the old one.
    type: str
    required: true
  previous_names:
    description: Earlier names of the deployment. What has their marks belongs to it, and is marked again if it is listed.
    type: list
    elements: str
  key_pairs:
    description: Key pairs, each with the arguments of M(stackplan.compute.os_keypair_v2).
    type: list
    elements: dict
  server_groups:
    description: Server groups, each with the arguments of M(stackplan.compute.os_servergroup_v2).
    type: list
    elements: dict
  networks:
    description: Networks, each with the arguments of M(stackplan.compute.os_network_v2).
    type: list
    elements: dict
  subnets:
    description: Subnets, each with the arguments of M(stackplan.compute.os_subnet_v2).
    type: list
    elements: dict
  routers:
    description: Routers, each with the arguments of M(stackplan.compute.os_router_v2).
    type: list
    elements: dict
  security_groups:
    description:
      - Security groups, each with the arguments of M(stackplan.compute.os_secgroup_v2).
      - The group C(default) can be listed, but it is never marked or deleted.
    type: list
    elements: dict
  volumes:
    description: Volumes, each with the arguments of M(stackplan.compute.os_volume_v3).
    type: list
    elements: dict
  ports:
    description: Ports, each with the arguments of M(stackplan.compute.os_port_v2).
    type: list
    elements: dict
  floating_ips:
    description:
      - Floating IPs, each with the arguments of M(stackplan.compute.os_floatingip_v2).
      - An entry may have an C(address) in place of a C(name).
    type: list
    elements: dict
  instances:
    description: Servers, each with the arguments of M(stackplan.compute.os_instance_v2).
    type: list
    elements: dict
  attachments:
    description:
      - Attachments of volumes, each with the arguments of M(stackplan.compute.os_volume_attach_v2).
      - An entry needs no C(name). In the result, its name is C(SERVER/VOLUME).
    type: list
    elements: dict
  fleets:
    description:
      - Fleets, each with the arguments of M(stackplan.compute.os_fleet_v2).
      - O(parallelism), O(max_prune) and O(limit) belong at the top level. The members count as entries of
        O(instances).
    type: list
    elements: dict
  parallelism:
    description: How many resources are worked on at once, up to 100. Running servers are interrupted one at a time, or
      as their fleet's C(max_unavailable) says.
    type: int
    default: 10
  max_prune:
    description:
      - How many resources may be deleted for being no longer listed. With more, the task is refused. An attachment
        counts as one, and a volume that is kept does not count.
      - This also holds with O(state=absent), if the task gives any list and no O(limit).
    type: int
    default: 0
  limit:
    description: The names of the servers that this run may change, with their attachments. Other resources change only
      if those need them. The rest is returned in RV(pending). An empty list changes nothing, and a blank is an error.
    type: list
    elements: str
  adopt:
    description:
      - Permits taking over a listed resource that exists and has no mark. Another deployment's is always refused.
      - A key pair or server group needs this only if it differs from its entry.
    type: bool
    default: false
  delete_volumes:
    description: Permits deleting the deployment's volumes, when they are no longer listed or with O(state=absent).
      Otherwise they are kept, and returned in RV(remaining). A volume with C(delete_on_termination) always goes with
      its server.
    type: bool
    default: false
  replace:
    description: The ids of listed servers to replace although nothing differs. It needs O(allow_replace). An id that no
      server has is ignored, so a second run does nothing.
    type: list
    elements: str
seealso:
  - plugin: stackplan.compute.ref
    plugin_type: filter
  - module: stackplan.compute.os_instance_v2
  - module: stackplan.compute.os_fleet_v2
"""

EXAMPLES = r"""
- name: Keep a shop, from its network to its servers
  stackplan.compute.os_deployment:
    cloud: mycloud
    name: shop
    networks:
      - name: shop
    subnets:
      - name: shop
        network: shop
        cidr: 198.18.64.0/24
    routers:
      - name: shop
        external_network: public
        subnets: [shop]
    security_groups:
      - name: shop-web
        rules:
          - protocol: tcp
            ports: [80, 443]
            remote_ip_prefix: 0.0.0.0/0
    floating_ips:
      - name: shop-www
        pool: public
    volumes:
      - name: shop-data
        size: 20
    instances:
      - name: shop-front
        image_name: debian-12
        flavor_name: m1.small
        security_groups: [shop-web]
        network:
          - name: shop
            floating_ip: shop-www
        metadata:
          url: "https://{{ 'floating_ips.shop-www.address' | stackplan.compute.ref }}/"
    attachments:
      - instance: shop-front
        volume: shop-data
    fleets:
      - name: shop-app
        count: 3
        defaults:
          image_name: debian-12
          flavor_name: m1.small
          network:
            - name: shop

- name: Take over a server and a volume that exist
  stackplan.compute.os_deployment:
    cloud: mycloud
    name: wiki
    adopt: true
    instances:
      - name: wiki
    volumes:
      - name: wiki-data

- name: Rename that server
  stackplan.compute.os_deployment:
    cloud: mycloud
    name: wiki
    instances:
      - name: wiki-01
        previous_names: [wiki]
    volumes:
      - name: wiki-data

- name: Delete a deployment, with its volumes
  stackplan.compute.os_deployment:
    cloud: mycloud
    name: shop
    state: absent
    delete_volumes: true
"""

RETURN = r"""
action:
  description: The most disruptive action of any resource.
  returned: always
  type: str
  sample: create
summary:
  description: How many resources had each action. Pending ones are not counted, and nor are those that failed or were
    not started, unless the whole task was refused.
  returned: once a plan was made
  type: dict
  sample: {noop: 9, create: 1, update: 1, resize: 0, rebuild: 0, replace: 0, delete: 0}
changes:
  description: Every change of the plan, as its resource's module returns it, with the key C(resource) added.
  returned: once a plan was made
  type: list
  elements: dict
resources:
  description: The listed resources, by list and then by name, each as its module returns it. The members of fleets are
    under C(instances). One that is gone, pending, failed or not started is left out.
  returned: once a plan was made
  type: dict
pending:
  description: The kinds and names of the resources that differ from the task but lie outside O(limit).
  returned: once a plan was made
  type: list
  elements: str
remaining:
  description: What was not deleted, each with its C(kind) and C(id). What the plan keeps also has a C(name) and a
    C(reason).
  returned: once a plan was made
  type: list
  elements: dict
unverified:
  description: The arguments that could not be confirmed for some resource, and C(quota) if a quota could not be read.
  returned: always
  type: list
  elements: str
target:
  description: The names of the C(cloud), C(project) and C(region) that the plan is for.
  returned: once a plan was made
  type: dict
refused:
  description: True if the plan may not be applied. Nothing was written.
  returned: on a refusal
  type: bool
members:
  description: What happened to each resource, with its C(name), C(action) and C(changes). As in
    M(stackplan.compute.os_fleet_v2), it may be C(failed), C(skipped) or C(pending).
  returned: once a plan was made, even if resources failed
  type: list
  elements: dict
"""

from ..module_utils._core.module import run_as_module
from ..module_utils._tasks.deployment import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
