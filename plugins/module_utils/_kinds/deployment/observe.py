"""Read all that a deployment has marked or lists, in a number of requests that does not grow with its size."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..._arguments.values import is_uuid, repeated
from ..._core.catalog import Catalog
from ..._core.observer import Observer
from ..._core.owner import ENTRY_MARK, Owner
from ..._core.resource import ResourceType
from ..._wording import some
from ..floating_ip.model import FLOATING_IP
from ..network.kind import NETWORK_KIND
from ..network.model import NETWORK
from ..neutron.model import NetworkResource
from ..port.model import PORT
from ..router.model import ROUTER
from ..security_group.model import DEFAULT_NAME, SECURITY_GROUP, WHOLE_GROUP
from ..server.model import Server
from ..server.plan import is_ambiguous
from ..server.read import FULL_SERVER
from ..server.read_many import observe_servers
from ..server.record.format import own_description
from ..subnet.kind import SUBNET_KIND
from ..subnet.model import SUBNET
from ..volume.model import VOLUME, Volume
from .arguments import WantedDeployment
from .order import mentions

_BUILD_PATIENCE = 30  # Seconds, after which a teardown goes on, since a server that is stuck must be deleted too.

# The lists whose resources have their own marks.
MARKED_TYPES: dict[str, ResourceType[Any]] = {
    "networks": NETWORK_KIND.of,
    "subnets": SUBNET_KIND.of,
    "routers": ROUTER,
    "security_groups": WHOLE_GROUP,
    "volumes": VOLUME,
    "ports": PORT,
    "floating_ips": FLOATING_IP,
    "instances": FULL_SERVER,
}

# Other entries find the same resources through these types.
_AS_REFERRED_TO: dict[str, ResourceType[Any]] = {
    "networks": NETWORK,
    "subnets": SUBNET,
    "security_groups": SECURITY_GROUP,
}


@dataclass(frozen=True)
class Inventory:
    """What the cloud has of a deployment."""

    marked: Mapping[str, Sequence[Any]]  # By list.
    volumes: Sequence[Volume]  # All of the project's, since any may hold the mark of an attachment.

    @cached_property
    def _by_mark(self) -> dict[tuple[str, str], list[Any]]:
        found = defaultdict(list)
        for list_name, resources in self.marked.items():
            for resource in resources:
                for mark in resource.owner_marks:
                    found[list_name, mark].append(resource)
        return found

    def with_marks(self, list_name: str, marks: Iterable[str]) -> list[Any]:
        """Return the deployment's resources that have any of these entries' marks."""
        return list({each.id: each for mark in marks for each in self._by_mark.get((list_name, mark), ())}.values())

    def twin_problems(self, list_name: str, marks: Iterable[str]) -> tuple[str, ...]:
        """Return a problem if several resources have one entry's marks, other than those that a run is still making."""
        found = self.with_marks(list_name, (mark for mark in marks if mark.startswith(ENTRY_MARK)))
        found = [each for each in found if not (isinstance(each, NetworkResource) and each.is_unfinished)]
        if len(found) < 2 or (list_name == "instances" and not is_ambiguous(found)):
            return ()
        return (
            f"{some(sorted(map(str, found)))} have the mark of one entry: delete all but one, or remove their marks",
        )


def observe_deployment(observer: Observer, deployment: WantedDeployment) -> Inventory:
    """Wait until the deployment's resources are at rest, and return them. The catalog then knows all of them."""
    source, owner, subject = observer.source, deployment.owner, f"deployment {deployment.name}"
    source.read_in_bulk(MARKED_TYPES.values())
    listed = [entry.arguments for entry in deployment.listed("instances")]
    ends = [entry.arguments.get("instance_id", "") for entry in deployment.listed("attachments")]
    names = {*(each["name"] for each in listed), *(end for end in ends if end and not is_uuid(end))}
    ids = {*(each["id"] for each in listed if "id" in each), *filter(is_uuid, ends)}
    volume_names = {
        name for entry in deployment.entries.values() for list_name, name in mentions(entry) if list_name == "volumes"
    }

    def read() -> Inventory:
        servers = observe_servers(observer, subject, owner.deployments, names, ids, lambda server: deployment.present)
        return inventory_of(observer.catalog, owner, servers)

    def is_at_rest() -> bool:
        volumes = read().volumes
        return not any(each.is_busy and (owner.owns(each) or {each.id, each.name} & volume_names) for each in volumes)

    def is_built() -> bool:
        return all(each.status != "BUILD" for each in read().marked["instances"])

    if not deployment.present:  # Nova makes a port before it says whose it is, and that would look like a stranger's.
        observer.until(f"the servers of {subject} to be built", is_built, _BUILD_PATIENCE)
    observer.until(f"the volumes of {subject} to finish what they are doing", is_at_rest)
    inventory = read()
    if _has_rivals(inventory):
        observer.until_settled(f"the resources of {subject}", lambda: not _has_rivals(read()))
        inventory = read()
    source.expected["device_id"] = frozenset(each.id for each in inventory.marked["routers"])
    keys = {*names, *ids, *owner.deployments, *(each.name for each in inventory.marked["instances"])}
    descriptions = [own_description(source.project_id, key) for key in keys]
    for of in (PORT, FLOATING_IP):
        source.remember(of, "description", descriptions, source.search(of, project_id=source.project_id))
    for list_name, stable in _AS_REFERRED_TO.items():
        found = source.search(MARKED_TYPES[list_name], project_id=source.project_id)
        source.remember(stable, "name", {each.name for each in found}, found)
    return inventory


def inventory_of(catalog: Catalog, owner: Owner, servers: Sequence[Server]) -> Inventory:
    found = {name: _all(catalog, of) for name, of in MARKED_TYPES.items() if of is not FULL_SERVER}
    found["instances"] = servers
    found["security_groups"] = [each for each in found["security_groups"] if each.name != DEFAULT_NAME]
    return Inventory({name: list(filter(owner.owns, each)) for name, each in found.items()}, found["volumes"])


def _all(catalog: Catalog, of: ResourceType[Any]) -> Sequence[Any]:
    if of is VOLUME:
        return catalog.search(VOLUME) if catalog.version("cinder") else []
    return catalog.search(of, project_id=catalog.project_id)


def _has_rivals(inventory: Inventory) -> bool:
    """Return whether two runs have just made one entry, so that one of them is about to delete its copy."""
    unfinished = [
        (name, each.owner_marks)
        for name, resources in inventory.marked.items()
        for each in resources
        if isinstance(each, NetworkResource) and each.is_unfinished
    ]
    return bool(repeated(unfinished))
