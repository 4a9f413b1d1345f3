"""Compare the network list with a server's ports."""

from __future__ import annotations

from dataclasses import replace

from .._arguments.server_rules import MAX_TAGS
from .._state.describe import Plugged, group_names
from .._state.nics import has_addresses, has_tag, left_to, listed_ports, wanted_floating_ip
from .._state.note import Note, encode
from .._state.old_server import RESTORED, read_old_server, short_note
from .._state.resources import FloatingIp, Json, Port
from .._state.server import EDITABLE, Server
from .._state.wanted import Nic
from .._versions import SHOWS_DEVICE_TAGS
from .addresses import design_floating, refuse_dropped_pool, with_floating
from .change import Removal, change, undoing
from .groups import (
    groups_after,
    has_lost_its_firewall,
    listed_groups,
    nic_group_facts,
    removed_groups,
    warn_of_unlisted,
)
from .new_nic import design_nic, edited_port, nic_facts, port_edits, port_once_made, shown_nic, shown_pairs, shown_port
from .server_draft import ServerDraft
from .spares import departing, fate, leftover_change, own_things, removal, removal_step
from .steps import (
    DeletePort,
    EditPort,
    EraseNote,
    Floating,
    Plug,
    ReleaseFloatingIp,
    SetFloatingIp,
    Step,
    Unplug,
    WriteNote,
)


def as_plugged(draft: ServerDraft) -> list[Plugged]:
    """The server's ports as they are, the listed ones first and in the task's order."""
    listed = [(nic, port) for nic, port in zip(draft.wanted.network or (), draft.nic_ports) if port]
    return [*listed, *((None, port) for port in draft.server.ports if port not in draft.nic_ports)]


def compare_network(draft: ServerDraft, nics: tuple[Nic, ...]) -> None:
    dropped, first_step = draft.dropped_ports, len(draft.steps)
    # A port goes last, so that a failure loses nothing, unless a new one needs its address.
    needed = {address for nic in nics for address in nic.addresses}
    for port in dropped:
        if needed & port.addresses.keys():
            _unplug(draft, port)
    new = [nic for nic, port in zip(nics, draft.nic_ports) if port is None]
    reused = iter(draft.spares.take_ports(draft.catalog, new, draft.wanted.security_groups) if new else ())
    in_the_way = [port for port in draft.spares.ports if needed & port.addresses.keys()] if new else []
    for port in in_the_way:
        draft.spares.ports.remove(port)
        draft.add(leftover_change(port), DeletePort(port))
    ports = [
        _edit(draft, nic, position, port) if port else _plug(draft, nic, position, next(reused))
        for position, (nic, port) in enumerate(zip(nics, draft.nic_ports))
    ]
    for port in dropped:
        if not needed & port.addresses.keys():
            _unplug(draft, port)
    draft.steps[first_step:] = sorted(draft.steps[first_step:], key=lambda each: isinstance(each[1], ReleaseFloatingIp))
    others = [(None, port) for port in draft.server.ports if port not in draft.nic_ports and port not in dropped]
    draft.plugged = [*zip(nics, ports), *others]
    _note(draft, nics, ports)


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


def _covered(draft: ServerDraft, nic: Nic, **which: object) -> Json:
    """What an approval of a change to this entry's NIC covers: a new one's position, or an existing one's port."""
    return {"network": nic, "security_groups": draft.wanted.arguments.get("security_groups"), **which}


def _plug(draft: ServerDraft, nic: Nic, position: int, reused: Port | None) -> Port:
    purge = draft.wanted.purge.get("security_groups")
    designed = design_nic(draft, nic, listed_groups(draft, nic), purge, draft.holders, draft.spares, reused)
    after = shown_nic(nic if nic.groups is not None else replace(nic, groups=draft.wanted.security_groups))
    covered = _covered(draft, nic, position=position)
    draft.differs("network", None, after, *designed.baring, Plug(designed.step), wanted=covered, effect="hot-plugged")
    draft.leaves_leftovers = True
    return port_once_made(draft, designed)


def _unplug(draft: ServerDraft, port: Port) -> None:
    named = {nic.floating_ip for nic in draft.wanted.network or ()}
    left = replace(port, floating_ips=tuple(each for each in port.floating_ips if each.name not in named))
    going = departing(draft.server, left)
    draft.differs(
        "network",
        shown_port(draft, port),
        None,
        Unplug(port),
        *map(removal_step, own_things([left])),
        wanted={"without": port.id},
        effect="; ".join(["the NIC is unplugged, and the server loses its addresses", *map(fate, going)]),
        consent=draft.consent_to_interrupt,
        removes=tuple(map(removal, going)),
    )
    draft.leaves_leftovers = True


def _edit(draft: ServerDraft, entry: Nic, position: int, port: Port) -> Port:
    _check_fixed_traits(draft, entry, port)
    nic = replace(entry, port_security=True) if has_lost_its_firewall(draft, entry, port) else entry
    edits = port_edits(draft, nic, port, draft.holders)
    future = edited_port(nic, port)
    # With the same request, since a port that has port security and no group drops all traffic.
    if future.port_security and (nic.groups is not None or not port.port_security):
        future = replace(future, groups=groups_after(draft, nic, port))
        warn_of_unlisted(draft, nic, future)
        if set(future.groups) != set(port.groups):
            edits["security_groups"] = list(future.groups)
    steps: list[Step] = [EditPort(port, edits)] if edits else []
    removes: list[Removal] = removed_groups(draft, port, future)
    effects = []
    if "fixed_ips" in edits:
        effects.append("the NIC loses its address")
        steps = _with_floating_ips_noted(draft, nic, port, steps)
        draft.leaves_leftovers = True  # In the record, which holds both addresses meanwhile.

    held = left_to(nic, draft.wanted.network or (), port)
    floating = _floating_change(draft, nic, held)
    if floating or (nic.has_no_floating_ip and port.floating_ips):
        choices = [] if "fixed_ips" in edits else [address for address in port.addresses if ":" not in address]
        target = (nic.fixed_ip_v4 or choices[0]) if len(choices) > 1 else None
        displaced = [each for each in held if not (floating and floating.existing == each)]
        steps.append(SetFloatingIp(port, floating and replace(floating, fixed_address=target)))
        steps += [ReleaseFloatingIp(each) for each in displaced if each.is_own]
        removes += map(removal, displaced)
        effects += [fate(each) if each in displaced else _fate_of_kept(each, held) for each in port.floating_ips]
        draft.leaves_leftovers |= any(each.is_own for each in port.floating_ips)
        future = with_floating(replace(future, floating_ips=()), floating)
    if steps:
        readdressed = "fixed_ips" in edits
        before, after = _shown_edit(draft, nic, port, future, readdressed or future.floating_ips != port.floating_ips)
        # A run that died after plugging a NIC leaves its floating IP to do.
        plug = change(
            "network", None, None, "update", _covered(draft, entry, position=position), resource_id=draft.resource_id
        )
        draft.differs(
            "network",
            before,
            after,
            *steps,
            wanted=_covered(draft, entry, port=port.id),
            part_of=plug if draft.server.record.unfinished and not edits else None,
            effect=", ".join(effects) or "in place",
            consent=draft.consent_to_interrupt if readdressed else None,
            removes=tuple(removes),
        )
    return future


def _with_floating_ips_noted(draft: ServerDraft, nic: Nic, port: Port, steps: list[Step]) -> list[Step]:
    """A port's floating IPs are off it while it is readdressed, and only a note can tell of one that the task omits."""
    server = draft.server
    if set(port.floating_ips) <= {wanted_floating_ip(draft.catalog, nic, port.floating_ips)} or draft.wanted.id:
        return steps
    content = short_note(read_old_server(draft.catalog, server), (), {port.id: RESTORED}, is_stopped=False)
    note = Note(server, encode(content, Server, server.id))
    if server.state not in EDITABLE or len(server.tags) + 2 * len(server.record.tags()) + len(note.parts) > MAX_TAGS:
        return steps
    draft.follow_ups.append(undoing(server.id))
    return [WriteNote(Server, server.id, content), *steps, EraseNote(note)]


def _floating_change(draft: ServerDraft, nic: Nic, held: list[FloatingIp]) -> Floating | None:
    if not draft.wanted.is_newborn:
        refuse_dropped_pool(draft, nic, held)
    found = wanted_floating_ip(draft.catalog, nic, held)
    if found:  # Naming an address of ours makes it the user's, never to be released.
        return Floating(found) if nic.floating_ip and found.is_marked else None
    ours = [port for server in draft.holders for port in server.ports]
    return design_floating(draft, nic, ours, lambda: draft.spares)


def _fate_of_kept(floating_ip: FloatingIp, held: list[FloatingIp]) -> str:
    return f"{floating_ip.name} {'will outlive the server' if floating_ip in held else 'moves to another NIC'}"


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
            "allowed_address_pairs": shown_pairs(each.listed_pairs),
        }

    before, after = traits(port), traits(future)
    differing = [name for name in before if before[name] != after[name]]
    label = shown_port(draft, port)
    addressed = shown_nic(replace(nic, groups=None, port_security=None, address_pairs=None, vnic_type=None, tag=None))
    return (
        {"nic": label} | {name: before[name] for name in differing},
        {"nic": addressed if addresses_change else label} | {name: after[name] for name in differing},
    )
