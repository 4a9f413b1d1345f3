"""Compare the network list with a server's ports."""

from __future__ import annotations

from dataclasses import replace

from .._state.describe import Plugged, group_names
from .._state.nics import has_addresses, has_tag, left_to, leftovers, listed_ports, wanted_floating_ip
from .._state.record import own_description
from .._state.resources import FloatingIp, Json, Port
from .._state.wanted import Nic
from .._versions import SHOWS_DEVICE_TAGS
from .addresses import design_floating, with_floating
from .groups import groups_after, listed_groups, nic_group_facts, warn_of_unlisted
from .new_nic import design_nic, edited_port, nic_facts, port_edits, port_once_made, shown_nic, shown_port
from .server_draft import ServerDraft
from .spare_ports import SparePorts
from .steps import EditPort, Floating, Plug, SetFloatingIp, Step, Unplug


def as_plugged(draft: ServerDraft) -> list[Plugged]:
    """The server's ports as they are, the listed ones first and in the task's order."""
    listed = [(nic, port) for nic, port in zip(draft.wanted.network or (), draft.nic_ports) if port]
    return [*listed, *((None, port) for port in draft.server.ports if port not in draft.nic_ports)]


def dropped_ports(draft: ServerDraft) -> list[Port]:
    listed = listed_ports(draft.server) if draft.wanted.network is not None else set()
    return [port for port in draft.server.ports if port.id in listed and port not in draft.nic_ports]


def compare_network(draft: ServerDraft, nics: tuple[Nic, ...]) -> None:
    dropped = dropped_ports(draft)
    description = own_description(draft.server.project_id, draft.wanted.key)
    spare = SparePorts(leftovers(draft.catalog, description)[0] if None in draft.nic_ports else [], nics)

    # A port goes last, so that a failure loses nothing, unless a new one needs its address.
    needed = {address for nic in nics for address in nic.addresses}
    for port in dropped:
        if needed & port.addresses.keys():
            _unplug(draft, port)
    first_step = len(draft.steps)
    ports = [_edit(draft, nic, port) if port else _plug(draft, nic, spare) for nic, port in zip(nics, draft.nic_ports)]
    clearance = [("network", step) for step in spare.clearance()]
    draft.steps[first_step:] = [*clearance, *sorted(draft.steps[first_step:], key=lambda each: _draws_on_pool(each[1]))]
    for port in dropped:
        if not needed & port.addresses.keys():
            _unplug(draft, port)

    others = [(None, port) for port in draft.server.ports if port not in draft.nic_ports and port not in dropped]
    draft.plugged = [*zip(nics, ports), *others]
    _note(draft, nics, ports)


def _draws_on_pool(step: Step) -> bool:
    """Such a step waits for the others, or it might take an idle address that one of them names."""
    return isinstance(step, SetFloatingIp) and step.floating.existing is None


def _note(draft: ServerDraft, nics: tuple[Nic, ...], ports: list[Port]) -> None:
    server = draft.server
    existing = {port.id for port in draft.nic_ports if port}
    facts = nic_facts(nics, ports, existing)
    names = [fact for fact in facts if isinstance(fact, tuple) and fact[0] == "name"]
    stay = [port is not None and has_addresses(draft.catalog, nic, port) for nic, port in zip(nics, draft.nic_ports)]
    is_current = all(stay) and existing == listed_ports(server) and not server.record.unfinished
    if not (is_current and all(server.recalls("network", fact) for fact in names)):
        draft.note_listed("network", facts)
    own_groups = [(port.network_id, listed_groups(draft, nic) or ()) for nic, port in zip(nics, ports) if nic.groups]
    if own_groups or draft.manages("security_groups") or any(nic.groups is not None for nic in nics):
        draft.note_listed("nic_groups", nic_group_facts(own_groups))
    if server.recalls("network_mode", "none") and nics:
        draft.note("network_mode", [])


def _plug(draft: ServerDraft, nic: Nic, spare: SparePorts) -> Port:
    purge = draft.wanted.purge.get("security_groups")
    designed = design_nic(draft, nic, listed_groups(draft, nic), purge, draft.holders, spare)
    draft.differs("network", None, shown_nic(nic), Plug(designed.step), wanted=nic, effect="hot-plugged")
    draft.leaves_leftovers = True
    return port_once_made(draft, designed)


def _unplug(draft: ServerDraft, port: Port) -> None:
    effect = "the NIC is unplugged, and the server loses its addresses"
    effect += "".join(f"; {each.name} is released" for each in port.floating_ips if each.is_own)
    wanted = "without", port.id
    consent = draft.consent_to_interrupt
    draft.differs("network", shown_port(draft, port), None, Unplug(port), wanted=wanted, effect=effect, consent=consent)
    draft.leaves_leftovers = True


def _edit(draft: ServerDraft, nic: Nic, port: Port) -> Port:
    _check_fixed_traits(draft, nic, port)
    edits = port_edits(draft, nic, port, draft.holders)
    future = edited_port(nic, port)
    if nic.groups is not None and future.port_security:
        future = replace(future, groups=groups_after(draft, nic, port))
        warn_of_unlisted(draft, nic, future)
        if set(future.groups) != set(port.groups):
            edits["security_groups"] = list(future.groups)
    steps: list[Step] = [EditPort(port, edits)] if edits else []
    floating = _floating_change(draft, nic, port)
    if floating:
        choices = [] if "fixed_ips" in edits else [address for address in port.addresses if ":" not in address]
        target = (nic.fixed_ip_v4 or choices[0]) if len(choices) > 1 else None
        steps.append(SetFloatingIp(port, replace(floating, fixed_address=target)))
        draft.leaves_leftovers |= any(each.is_own for each in port.floating_ips)
        future = with_floating(future, floating)
    if steps:
        readdressed = "fixed_ips" in edits
        before, after = _shown_edit(draft, nic, port, future, readdressed or floating is not None)
        cost = {"effect": "the NIC loses its address", "consent": draft.consent_to_interrupt} if readdressed else {}
        if floating and not readdressed and port.floating_ips:
            cost = {"effect": _fate_of_floating_ips(draft, port, floating)}
        draft.differs("network", before, after, *steps, wanted=nic, **cost)
    return future


def _floating_change(draft: ServerDraft, nic: Nic, port: Port) -> Floating | None:
    held = wanted_floating_ip(draft.catalog, nic, left_to(nic, draft.wanted.network or (), port))
    if held and nic.floating_ip and held.is_own:  # Naming the address makes it the user's, never to be released.
        return Floating(held)
    return None if held else design_floating(draft, nic, draft.holders)


def _fate_of_floating_ips(draft: ServerDraft, port: Port, floating: Floating) -> str:
    def fate(each: FloatingIp) -> str:
        if each == floating.existing:
            return "will outlive the server"
        if any(nic.floating_ip == each.name for nic in draft.wanted.network or ()):
            return "moves to another NIC"
        return "is released" if each.is_own else "is set free"

    return ", ".join(f"{each.name} {fate(each)}" for each in port.floating_ips)


def _check_fixed_traits(draft: ServerDraft, nic: Nic, port: Port) -> None:
    if nic.vnic_type not in (None, port.vnic_type) or not has_tag(draft.catalog, nic, port, draft.server):
        draft.refuse(f"network: the port {port} is plugged with another vnic_type or tag; drop it, then list it again")
    if nic.tag and not draft.supports("nova", SHOWS_DEVICE_TAGS):
        draft.unverified.append("network")
    if nic.mac not in (None, port.mac):
        draft.unverified.append("network")
        draft.warn(f"the NIC on {shown_nic(nic)} has the MAC {port.mac}, not {nic.mac}, which is only compared")


def _shown_edit(draft: ServerDraft, nic: Nic, port: Port, future: Port, addresses_change: bool) -> tuple[Json, Json]:
    def traits(each: Port) -> Json:
        return {
            "security_groups": group_names(draft.catalog, each.groups),
            "port_security_enabled": each.port_security,
            "allowed_address_pairs": [f"{ip} {mac}" if mac else ip for ip, mac in each.listed_pairs],
        }

    before, after = traits(port), traits(future)
    differing = [name for name in before if before[name] != after[name]]
    label = shown_port(draft, port)
    return (
        {"nic": label} | {name: before[name] for name in differing},
        {"nic": shown_nic(nic) if addresses_change else label} | {name: after[name] for name in differing},
    )
