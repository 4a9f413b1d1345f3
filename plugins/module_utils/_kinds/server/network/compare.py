"""Compare the network list with a server's ports."""

from __future__ import annotations

from dataclasses import replace

from ...._core.plan import Removal, Step, change, undoing
from ...._json import Json
from ...._versions import SHOWS_DEVICE_TAGS
from ...floating_ip.model import FloatingIp
from ...port.model import Port
from ..describe import group_names
from ..model import EDITABLE, Server
from ..replace.note_format import Note, encode
from ..replace.note_steps import EraseNote, WriteNote
from ..replace.old_server import RESTORED, read_old_server, short_note
from ..rules import MAX_TAGS
from ..update.builder import ServerBuilder
from ..update.pair import Pair
from ..wanted import Nic
from .addresses import design_floating, refuse_dropped_pool, with_floating
from .floating_ip_steps import ReleaseFloatingIp, SetFloatingIp
from .groups import (
    apply_security_groups,
    groups_after,
    has_lost_its_firewall,
    listed_groups,
    nic_group_facts,
    removed_groups,
    warn_of_unlisted,
)
from .match import has_addresses, has_tag, left_to, listed_ports, wanted_floating_ip
from .new_nic import design_nic, edited_port, nic_facts, port_edits, port_once_made, shown_nic, shown_pairs, shown_port
from .port_steps import DeletePort, EditPort, Plug, Unplug
from .request import FloatingIpRequest
from .spares import departing, fate, leftover_change, own_things, removal, removal_step


def compare_network(pair: Pair, nics: tuple[Nic, ...]) -> ServerBuilder:
    """Compare the network entries with the server's ports, and plan to plug, edit and unplug NICs."""
    builder = ServerBuilder(pair)
    dropped = pair.dropped_ports
    # A port goes last, so that a failure loses nothing, unless a new one needs its address.
    needed = {address for nic in nics for address in nic.addresses}
    for port in dropped:
        if needed & port.addresses.keys():
            _unplug(builder, port)
    new = [nic for nic, port in zip(nics, pair.nic_ports) if port is None]
    reused = iter(builder.spares.take_ports(builder.catalog, new, builder.wanted.security_groups) if new else ())
    in_the_way = [port for port in builder.spares.ports if needed & port.addresses.keys()] if new else []
    for port in in_the_way:
        builder.spares.ports.remove(port)
        builder.add(leftover_change(port), DeletePort(port))
    ports = [
        _edit(builder, nic, position, port) if port else _plug(builder, nic, position, next(reused))
        for position, (nic, port) in enumerate(zip(nics, pair.nic_ports))
    ]
    for port in dropped:
        if not needed & port.addresses.keys():
            _unplug(builder, port)
    builder.steps.sort(key=lambda each: isinstance(each[1], ReleaseFloatingIp))
    others = [(None, port) for port in builder.server.ports if port not in pair.nic_ports and port not in dropped]
    builder.plugged = [*zip(nics, ports), *others]
    _record_nics(builder, nics, ports)
    if pair.manages("security_groups"):  # They apply to the NICs as these will be.
        apply_security_groups(builder, pair.wanted.security_groups or ())
    return builder


def _record_nics(builder: ServerBuilder, nics: tuple[Nic, ...], ports: list[Port]) -> None:
    server = builder.server
    existing = {port.id for port in builder.pair.nic_ports if port}
    facts = nic_facts(nics, ports, existing)
    names = [fact for fact in facts if isinstance(fact, tuple) and fact[0] == "name"]
    stay = [
        port is not None and has_addresses(builder.catalog, nic, port)
        for nic, port in zip(nics, builder.pair.nic_ports)
    ]
    is_current = all(stay) and existing == listed_ports(server) and not server.record.unfinished
    if not (is_current and all(server.has_recorded("network", fact) for fact in names)):
        builder.note_listed("network", facts)
    own_groups = [(port.network_id, listed_groups(builder, nic) or ()) for nic, port in zip(nics, ports) if nic.groups]
    if own_groups or builder.manages("security_groups") or any(nic.groups is not None for nic in nics):
        builder.note_listed("nic_groups", nic_group_facts(own_groups))
    if server.has_recorded("network_mode", "none") and nics:
        builder.note("network_mode", [])


def _covered(builder: ServerBuilder, nic: Nic, **which: object) -> Json:
    """Return what an approval of a change to this NIC covers, with a new NIC's position or an existing one's port."""
    return {"network": nic, "security_groups": builder.wanted.arguments.get("security_groups"), **which}


def _plug(builder: ServerBuilder, nic: Nic, position: int, reused: Port | None) -> Port:
    purge = builder.wanted.purge.get("security_groups")
    designed = design_nic(builder, nic, listed_groups(builder, nic), purge, builder.holders, builder.spares, reused)
    after = shown_nic(nic if nic.groups is not None else replace(nic, groups=builder.wanted.security_groups))
    covered = _covered(builder, nic, position=position)
    builder.differs(
        "network", None, after, *designed.freeing, Plug(designed.step), wanted=covered, effect="hot-plugged"
    )
    builder.leaves_leftovers = True
    return port_once_made(builder, designed)


def _unplug(builder: ServerBuilder, port: Port) -> None:
    named = {nic.floating_ip for nic in builder.wanted.network or ()}
    left = replace(port, floating_ips=tuple(each for each in port.floating_ips if each.name not in named))
    going = departing(builder.server, left)
    builder.differs(
        "network",
        shown_port(builder, port),
        None,
        Unplug(port),
        *map(removal_step, own_things([left])),
        wanted={"without": port.id},
        effect="; ".join(["the NIC is unplugged, and the server loses its addresses", *map(fate, going)]),
        consent=builder.consent_to_interrupt,
        removes=tuple(map(removal, going)),
    )
    builder.leaves_leftovers = True


def _edit(builder: ServerBuilder, entry: Nic, position: int, port: Port) -> Port:
    _check_fixed_traits(builder, entry, port)
    nic = replace(entry, port_security=True) if has_lost_its_firewall(builder, entry, port) else entry
    edits = port_edits(builder, nic, port, builder.holders)
    future = edited_port(nic, port)
    # With the same request, since a port that has port security and no group drops all traffic.
    if future.port_security and (nic.groups is not None or not port.port_security):
        future = replace(future, groups=groups_after(builder, nic, port))
        warn_of_unlisted(builder, nic, future)
        if set(future.groups) != set(port.groups):
            edits["security_groups"] = list(future.groups)
    steps: list[Step] = [EditPort(port, edits)] if edits else []
    removes: list[Removal] = removed_groups(builder, port, future)
    effects = []
    if "fixed_ips" in edits:
        effects.append("the NIC loses its address")
        steps = _with_floating_ips_noted(builder, nic, port, steps)
        builder.leaves_leftovers = True  # In the record, which holds both addresses meanwhile.

    held = left_to(nic, builder.wanted.network or (), port)
    floating = _floating_change(builder, nic, held)
    if floating or (nic.has_no_floating_ip and port.floating_ips):
        choices = [] if "fixed_ips" in edits else [address for address in port.addresses if ":" not in address]
        target = (nic.fixed_ip_v4 or choices[0]) if len(choices) > 1 else None
        displaced = [each for each in held if not (floating and floating.existing == each)]
        steps.append(SetFloatingIp(port, floating and replace(floating, fixed_address=target)))
        steps += [ReleaseFloatingIp(each) for each in displaced if each.is_own]
        removes += map(removal, displaced)
        effects += [fate(each) if each in displaced else _fate_of_kept(each, held) for each in port.floating_ips]
        builder.leaves_leftovers |= any(each.is_own for each in port.floating_ips)
        future = with_floating(replace(future, floating_ips=()), floating)
    if steps:
        readdressed = "fixed_ips" in edits
        before, after = _shown_edit(builder, nic, port, future, readdressed or future.floating_ips != port.floating_ips)
        # A run that died after plugging a NIC leaves its floating IP to do.
        plug = change(
            "network",
            None,
            None,
            "update",
            _covered(builder, entry, position=position),
            resource_id=builder.resource_id,
        )
        builder.differs(
            "network",
            before,
            after,
            *steps,
            wanted=_covered(builder, entry, port=port.id),
            part_of=plug if builder.server.record.unfinished and not edits else None,
            effect=", ".join(effects) or "in place",
            consent=builder.consent_to_interrupt if readdressed else None,
            removes=tuple(removes),
        )
    return future


def _with_floating_ips_noted(builder: ServerBuilder, nic: Nic, port: Port, steps: list[Step]) -> list[Step]:
    """Wrap the steps in a note of the port's floating IPs, if the task omits one and the server can take the note.

    They are off the port while its address changes, and after an interruption only a note tells of an omitted one.
    """
    server = builder.server
    if set(port.floating_ips) <= {wanted_floating_ip(builder.catalog, nic, port.floating_ips)} or builder.wanted.id:
        return steps
    content = short_note(read_old_server(builder.catalog, server), (), {port.id: RESTORED}, is_stopped=False)
    note = Note(server, encode(content, Server, server.id))
    if server.state not in EDITABLE or len(server.tags) + 2 * len(server.record.tags()) + len(note.parts) > MAX_TAGS:
        return steps
    builder.follow_ups.append(undoing(server.id))
    return [WriteNote(Server, server.id, content), *steps, EraseNote(note)]


def _floating_change(builder: ServerBuilder, nic: Nic, held: list[FloatingIp]) -> FloatingIpRequest | None:
    if not builder.wanted.is_just_built:
        refuse_dropped_pool(builder, nic, held)
    found = wanted_floating_ip(builder.catalog, nic, held)
    if found:  # Naming an address of ours makes it the user's, never to be released.
        return FloatingIpRequest(found) if nic.floating_ip and found.is_marked else None
    ours = [port for server in builder.holders for port in server.ports]
    return design_floating(builder, nic, ours, lambda: builder.spares)


def _fate_of_kept(floating_ip: FloatingIp, held: list[FloatingIp]) -> str:
    return f"{floating_ip.name} {'will outlive the server' if floating_ip in held else 'moves to another NIC'}"


def _check_fixed_traits(builder: ServerBuilder, nic: Nic, port: Port) -> None:
    if nic.vnic_type not in (None, port.vnic_type) or not has_tag(builder.catalog, nic, port, builder.server):
        builder.refuse(
            f"network: the port {port} is plugged with another vnic_type or tag; drop it, then list it again"
        )
    if nic.tag and not builder.supports("nova", SHOWS_DEVICE_TAGS):
        builder.unverified.append("network")
    if nic.mac not in (None, port.mac):
        builder.unverified.append("network")
        builder.warn(f"the NIC on {shown_nic(nic)} has the MAC {port.mac}, not {nic.mac}, which is only compared")


def _shown_edit(
    builder: ServerBuilder, nic: Nic, port: Port, future: Port, addresses_change: bool
) -> tuple[Json, Json]:
    def traits(each: Port) -> Json:
        return {
            "security_groups": group_names(builder.catalog, each.groups),
            "port_security_enabled": each.port_security,
            "allowed_address_pairs": shown_pairs(each.listed_pairs),
        }

    before, after = traits(port), traits(future)
    differing = [name for name in before if before[name] != after[name]]
    label = shown_port(builder, port)
    addressed = shown_nic(replace(nic, groups=None, port_security=None, address_pairs=None, vnic_type=None, tag=None))
    return (
        {"nic": label} | {name: before[name] for name in differing},
        {"nic": addressed if addresses_change else label} | {name: after[name] for name in differing},
    )
