"""Compare the security groups of each port: the task's own, and those that others added."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...._core.plan import Removal
from ...._core.resource import Ref
from ...._unknown import is_unknown
from ...._wording import shown
from ...network.model import NETWORK
from ...port.model import Port
from ..describe import Plugged, group_names
from ..update.builder import ServerBuilder
from ..update.pair import Pair
from ..wanted import Nic
from .match import was_group_listed
from .new_nic import group_ids, refuse_unfiltered, shown_port, warn_of_kept_groups
from .port_steps import EditPort


def listed_groups(builder: ServerBuilder, nic: Nic | None) -> tuple[str, ...] | None:
    """Return the ids of the entry's security groups, or else of the top-level ones. None if both are omitted."""
    if nic and nic.groups is not None:
        return group_ids(builder, nic.groups, "network")
    top_level = builder.wanted.security_groups
    return None if top_level is None else group_ids(builder, top_level, "security_groups")


def groups_after(builder: ServerBuilder, nic: Nic | None, port: Port) -> tuple[str, ...]:
    """Return the security groups that the port will have: the listed ones, and the others that it keeps."""
    listed = listed_groups(builder, nic)
    if listed is None:
        return port.groups
    purge = builder.wanted.purge.get("security_groups")

    def goes(group: str) -> bool:
        if purge is not None:
            return purge
        return was_group_listed(builder.server, port, group) or _is_listed_for_another(builder, port, group)

    return (*listed, *(group for group in port.groups if group not in listed and not goes(group)))


def _is_listed_for_another(builder: ServerBuilder, port: Port, group: str) -> bool:
    """Return whether the task lists the group at the top level, or for any NIC on the port's network.

    The record is then about to claim it for this port too, since it does not tell a network's NICs apart.
    """
    nics = zip(builder.wanted.network or (), builder.pair.nic_ports)
    siblings = [nic for nic, other in nics if other and other.network_id == port.network_id]
    return any(group in (listed_groups(builder, nic) or ()) for nic in (None, *siblings))


def nic_group_facts(plugged: Iterable[tuple[str, Iterable[str]]]) -> list[object]:
    """Return what the record keeps of the entries' own security groups: pairs of network id and group id."""
    return [(network_id, group) for network_id, groups in plugged for group in groups]


def warn_of_unlisted(builder: ServerBuilder, nic: Nic | None, port: Port) -> None:
    """Warn of the port's security groups that the task does not list, unless purge_security_groups is set."""
    listed = listed_groups(builder, nic)
    unlisted = [group for group in port.groups if listed is not None and group not in listed]
    warn_of_kept_groups(builder, unlisted, builder.wanted.purge.get("security_groups"))


def compare_security_groups(pair: Pair, refs: tuple[Ref, ...]) -> ServerBuilder:
    """Compare the top-level security groups with the server's ports, unless `compare_network` does that."""
    builder = ServerBuilder(pair)
    if not pair.manages("network"):  # Otherwise that comparator does it.
        builder.plugged = as_plugged(pair)
        apply_security_groups(builder, refs)
    return builder


def apply_security_groups(builder: ServerBuilder, refs: tuple[Ref, ...]) -> None:
    """Plan to give the top-level groups to each of the builder's NICs that lists none of its own."""
    builder.note_listed("security_groups", group_ids(builder, refs, "security_groups"))
    steps, details, removes = [], [], []
    before: set[str] = set()
    after: set[str] = set()
    plugged: list[Plugged] = []
    attached = {port.id for port in builder.server.ports}
    for nic, port in builder.plugged or ():
        future = port
        if port.port_security and port.id in attached and not (nic and nic.groups is not None):
            future = replace(port, groups=groups_after(builder, None, port))
            warn_of_unlisted(builder, None, future)
            if set(future.groups) != set(port.groups):
                steps.append(EditPort(port, {"security_groups": list(future.groups)}))
                removes += removed_groups(builder, port, future)
                before.update(port.groups)
                after.update(future.groups)
                names = group_names(builder.catalog, port.groups), shown_groups(builder, future.groups, refs)
                details.append(f"on {shown_port(builder, port)}: {' -> '.join(map(shown, names))}")
        plugged.append((nic, future))
    builder.plugged = plugged
    _check_unfiltered(builder, refs, plugged)
    if steps:
        builder.differs(
            "security_groups",
            group_names(builder.catalog, before),
            shown_groups(builder, after, refs),
            *steps,
            removes=tuple(removes),
            details=tuple(details) if len(builder.server.ports) > 1 else (),  # The NICs may have differed.
        )


def removed_groups(builder: ServerBuilder, port: Port, future: Port) -> list[Removal]:
    return [("security_group", builder.key, group) for group in port.groups if group not in future.groups]


def _is_secured_by_default(builder: ServerBuilder, port: Port) -> bool:
    network = builder.catalog.get(NETWORK, port.network_id)
    return network is not None and network.port_security_enabled


def has_lost_its_firewall(builder: ServerBuilder, nic: Nic, port: Port) -> bool:
    """Return whether port security is off on a NIC that this task would have made with it, and with groups."""
    if port.port_security or nic.port_security is not None or nic.port:
        return False
    has_groups = (
        nic.groups if nic.groups is not None else builder.manages("security_groups") and builder.wanted.security_groups
    )
    return bool(has_groups) and _is_secured_by_default(builder, port)


def _check_unfiltered(builder: ServerBuilder, refs: tuple[Ref, ...], plugged: Sequence[Plugged]) -> None:
    """Report the NICs that the groups cannot reach, unless the task or their network says that they are open."""
    refuse_unfiltered(builder, refs, [port for nic, port in plugged])
    for nic, port in plugged if refs else ():
        if (
            not port.port_security
            and not (nic and nic.port_security is False)
            and _is_secured_by_default(builder, port)
        ):
            builder.unverified.append("security_groups")
            builder.warn(
                f"security_groups does not filter the NIC on {shown_port(builder, port)}, whose port security is off; "
                "say in its network entry whether port_security_enabled is to be true or false"
            )


def shown_groups(builder: ServerBuilder, groups: Iterable[str], refs: Iterable[Ref]) -> list[str]:
    """Return the groups' names. One that an earlier task has yet to make gets the name that this task gives it."""
    known = [group for group in groups if not is_unknown(group)]
    awaited = [ref.value for ref in refs if is_unknown(group_ids(builder, [ref], "security_groups")[0])]
    return sorted({*group_names(builder.catalog, known), *awaited})


def as_plugged(pair: Pair) -> list[Plugged]:
    """Return the server's ports as they are, each with its entry or None, the listed ones first in the task's order."""
    listed = [(nic, port) for nic, port in zip(pair.wanted.network or (), pair.nic_ports) if port]
    return [*listed, *((None, port) for port in pair.server.ports if port not in pair.nic_ports)]
