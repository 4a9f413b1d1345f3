"""Compare a server with its task field by field, and classify each difference by the field table."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Callable

from ...._core.plan import Change, Step, change
from ...._unknown import KNOWN_AFTER_APPLY
from ..disks.compare import compare_block_device
from ..fields import FIELDS
from ..flavor import compare_flavor, has_flavor
from ..image import check_repeated_image, compare_image
from ..model import Server, status_of
from ..network.compare import compare_network
from ..network.groups import compare_security_groups
from ..power import PowerPath, path_through_confirmation
from .builder import ServerBuilder
from .hidden import compare_hypervisor_hostname, compare_rebuild_trigger, compare_scheduler_hints, compare_secret
from .pair import Pair, rebuilds_since_mark
from .readable import (
    compare_availability_zone,
    compare_config_drive,
    compare_key_pair,
    compare_metadata,
    compare_name,
    compare_network_mode,
    compare_plain,
    compare_power_state,
    compare_tags,
)
from .rebuild import obstacle_to_rebuild

# A plain field needs no entry. deletion_protection has none, because its lock is restored even if the task omits it.
COMPARATORS: dict[str, Callable[[Pair, Any], ServerBuilder]] = {
    "name": compare_name,
    "metadata": compare_metadata,
    "tags": compare_tags,
    "admin_pass": compare_secret,
    "power_state": compare_power_state,
    "network": compare_network,
    "security_groups": compare_security_groups,
    "block_device": compare_block_device,
    "flavor": compare_flavor,
    "image": compare_image,
    "user_data": compare_secret,
    "personality": compare_secret,
    "key_pair": compare_key_pair,
    "rebuild_trigger": compare_rebuild_trigger,
    "availability_zone": compare_availability_zone,
    "hypervisor_hostname": compare_hypervisor_hostname,
    "config_drive": compare_config_drive,
    "scheduler_hints": compare_scheduler_hints,
    "network_mode": compare_network_mode,
}


def compare_field(pair: Pair, name: str) -> ServerBuilder:
    value = pair.wanted.value(name)
    return COMPARATORS[name](pair, value) if name in COMPARATORS else compare_plain(pair, name, value)


def compare(pair: Pair) -> ServerBuilder:
    """Return every difference between the task and its server."""
    wanted, server, retries_rebuild = pair.wanted, pair.server, own_rebuild_failed(pair)
    pair.power_path = _power_path(pair, retries_rebuild)
    builder = ServerBuilder(pair)
    if server.never_booted:
        effect = f"its build failed ({fault_of(server)}), so it is deleted and built again"
        builder.add(change("status", "ERROR", "ACTIVE", "replace", None, effect=effect))
        return builder
    for name in FIELDS:
        if name != "deletion_protection" and pair.manages(name):
            builder.include(compare_field(pair, name))
    if server.id in wanted.to_replace:
        builder.add(change("id", server.id, KNOWN_AFTER_APPLY, "replace", server.id))
    if pair.power_path.hops:
        builder.becomes(state=pair.power_path.states[-1], status=status_of(pair.power_path.states[-1]))
    if wanted.repeated_image and "image" not in wanted.ignored:
        check_repeated_image(builder, wanted.repeated_image)
    if retries_rebuild:
        effect = f"its last rebuild failed ({fault_of(server)}), and another erases the root disk"
        builder.add(replace(rebuild_retry(builder), effect=effect))
    return builder


def _power_path(pair: Pair, retries_rebuild: bool) -> PowerPath:
    server, wanted = pair.server, pair.wanted
    power_state = wanted.power_state if pair.manages("power_state") else None
    if retries_rebuild:
        return PowerPath(("error",)).then(Step(), "active").towards(power_state)  # The rebuild is not known yet.
    if (
        server.state == "resized"
        and wanted.flavor
        and pair.manages("flavor")
        and has_flavor(pair.catalog, server, wanted.flavor)
    ):
        return path_through_confirmation(server, power_state)
    return pair.power_path


def causes_of_replace(builder: ServerBuilder) -> list[Change]:
    """Return the changes that need a new server, including rebuilds that this one cannot have."""
    obstacle = obstacle_to_rebuild(builder)
    return [
        replace(each, effect=f", since {obstacle}") if each.action == "rebuild" else each
        for each in builder.changes
        if each.action == "replace" or (each.action == "rebuild" and obstacle)
    ]


def rebuild_retry(builder: ServerBuilder) -> Change:
    """Return the change that rebuilds a server again after a failed rebuild."""
    return change("status", "ERROR", "ACTIVE", "rebuild", None, resource_id=builder.server.id)


def fault_of(server: Server) -> str:
    return server.fault.rstrip(". ") or "Nova gives no reason"


def own_rebuild_failed(pair: Pair) -> bool:
    """Return whether the server is in ERROR because a rebuild by this collection failed."""
    if pair.server.state != "error" or pair.server.record.rebuild_after is None:
        return False
    return rebuilds_since_mark(pair.catalog, pair.server)[:1] == [False]
