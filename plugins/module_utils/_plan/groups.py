"""Security groups, which belong to each port: the task's own, and those that others added."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from .._fields import is_unknown
from .._state.catalog import NETWORK
from .._state.describe import Plugged, group_names
from .._state.nics import was_group_listed
from .._state.resources import Port
from .._state.wanted import Nic, Ref
from .._wording import shown
from .change import Removal
from .new_nic import group_ids, refuse_unfiltered, shown_port, warn_of_kept_groups
from .server_draft import ServerDraft
from .steps import EditPort


def listed_groups(draft: ServerDraft, nic: Nic | None) -> tuple[str, ...] | None:
    if nic and nic.groups is not None:
        return group_ids(draft, nic.groups, "network")
    top_level = draft.wanted.security_groups
    return None if top_level is None else group_ids(draft, top_level, "security_groups")


def groups_after(draft: ServerDraft, nic: Nic | None, port: Port) -> tuple[str, ...]:
    listed = listed_groups(draft, nic)
    if listed is None:
        return port.groups
    purge = draft.wanted.purge.get("security_groups")

    def goes(group: str) -> bool:
        if purge is not None:
            return purge
        return was_group_listed(draft.server, port, group) or _is_listed_for_another(draft, port, group)

    return (*listed, *(group for group in port.groups if group not in listed and not goes(group)))


def _is_listed_for_another(draft: ServerDraft, port: Port, group: str) -> bool:
    """Whether the record is about to claim it for this port too, since it does not tell a network's NICs apart."""
    nics = zip(draft.wanted.network or (), draft.nic_ports)
    twins = [nic for nic, other in nics if other and other.network_id == port.network_id]
    return any(group in (listed_groups(draft, nic) or ()) for nic in (None, *twins))


def nic_group_facts(plugged: Iterable[tuple[str, Iterable[str]]]) -> list[object]:
    return [(network_id, group) for network_id, groups in plugged for group in groups]


def warn_of_unlisted(draft: ServerDraft, nic: Nic | None, port: Port) -> None:
    listed = listed_groups(draft, nic)
    unlisted = [group for group in port.groups if listed is not None and group not in listed]
    warn_of_kept_groups(draft, unlisted, draft.wanted.purge.get("security_groups"))


def compare_security_groups(draft: ServerDraft, refs: tuple[Ref, ...]) -> None:
    draft.note_listed("security_groups", group_ids(draft, refs, "security_groups"))
    steps, details, removes = [], [], []
    before: set[str] = set()
    after: set[str] = set()
    plugged: list[Plugged] = []
    attached = {port.id for port in draft.server.ports}
    for nic, port in draft.plugged:
        future = port
        if port.port_security and port.id in attached and not (nic and nic.groups is not None):
            future = replace(port, groups=groups_after(draft, None, port))
            warn_of_unlisted(draft, None, future)
            if set(future.groups) != set(port.groups):
                steps.append(EditPort(port, {"security_groups": list(future.groups)}))
                removes += removed_groups(draft, port, future)
                before.update(port.groups)
                after.update(future.groups)
                names = group_names(draft.catalog, port.groups), shown_groups(draft, future.groups, refs)
                details.append(f"on {shown_port(draft, port)}: {' -> '.join(map(shown, names))}")
        plugged.append((nic, future))
    draft.plugged = plugged
    _check_unfiltered(draft, refs)
    if steps:
        draft.differs(
            "security_groups",
            group_names(draft.catalog, before),
            shown_groups(draft, after, refs),
            *steps,
            removes=tuple(removes),
            details=tuple(details) if len(draft.server.ports) > 1 else (),  # The NICs may have differed.
        )


def removed_groups(draft: ServerDraft, port: Port, future: Port) -> list[Removal]:
    return [("security_group", draft.key, group) for group in port.groups if group not in future.groups]


def _is_secured_by_default(draft: ServerDraft, port: Port) -> bool:
    network = draft.catalog.get(NETWORK, port.network_id)
    return network is not None and network.port_security


def has_lost_its_firewall(draft: ServerDraft, nic: Nic, port: Port) -> bool:
    """Whether port security is off on a NIC that this task would have made with it, and with groups."""
    if port.port_security or nic.port_security is not None or nic.port:
        return False
    has_groups = (
        nic.groups if nic.groups is not None else draft.manages("security_groups") and draft.wanted.security_groups
    )
    return bool(has_groups) and _is_secured_by_default(draft, port)


def _check_unfiltered(draft: ServerDraft, refs: tuple[Ref, ...]) -> None:
    """Report the NICs that the groups cannot reach, unless the task or their network says that they are open."""
    refuse_unfiltered(draft, refs, [port for nic, port in draft.plugged])
    for nic, port in draft.plugged if refs else ():
        if not port.port_security and not (nic and nic.port_security is False) and _is_secured_by_default(draft, port):
            draft.unverified.append("security_groups")
            draft.warn(
                f"security_groups does not filter the NIC on {shown_port(draft, port)}, whose port security is off; "
                "say in its network entry whether port_security_enabled is to be true or false"
            )


def shown_groups(draft: ServerDraft, groups: Iterable[str], refs: Iterable[Ref]) -> list[str]:
    """A group that an earlier task has yet to make goes by the name that this task gives it."""
    known = [group for group in groups if not is_unknown(group)]
    awaited = [ref.value for ref in refs if is_unknown(group_ids(draft, [ref], "security_groups")[0])]
    return sorted({*group_names(draft.catalog, known), *awaited})
