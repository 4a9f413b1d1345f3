"""Find, reuse and remove the ports and floating IPs that this collection made for a server."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Union

from ...._core.catalog import Catalog
from ...._core.plan import Action, Change, Removal, Step, change
from ...._core.resource import Ref
from ...floating_ip.model import FloatingIp
from ...port.model import Port
from ...volume.model import Volume
from ..model import Server
from ..record.format import own_description
from ..wanted import Nic, WantedServer
from .floating_ip_steps import ReleaseFloatingIp, SetFloatingIp
from .match import is_users_port, leftovers, match_nics, wanted_floating_ip
from .port_steps import DeletePort
from .request import FloatingIpRequest

Own = Union[Port, FloatingIp]


class Spares:
    """A server's unused ports and floating IPs that nothing in the plan has taken yet."""

    def __init__(self, ports: Sequence[Port], floating_ips: Sequence[FloatingIp], inherited: Collection[str]) -> None:
        self.inherited = inherited  # The ids of the floating IPs that a replace moves to the new server.
        self.ports = list(ports)
        self.floating_ips = list(floating_ips)
        self._port_ids = {port.id for port in ports}

    def had(self, port: Port) -> bool:
        """Return whether the port was one of the spares, even if it has been taken since."""
        return port.id in self._port_ids

    def take_ports(self, catalog: Catalog, nics: Sequence[Nic], groups: Sequence[Ref] | None) -> list[Port | None]:
        """Take a matching spare port for each entry and return them, with None where none fits."""
        asked_for = {address for nic in nics for address in nic.addresses}
        taken = [
            port if port and asked_for & port.addresses.keys() <= set(nic.addresses) else None
            for nic, port in zip(nics, match_nics(catalog, nics, self.ports, None, groups))
        ]
        self.ports = [port for port in self.ports if port not in taken]
        for nic, port in zip(nics, taken):
            held = port and wanted_floating_ip(catalog, nic, port.floating_ips)
            if held in self.floating_ips:  # Before the entries after it can take it for their pool.
                self.floating_ips.remove(held)
        return taken

    def take_floating_ip(self, pool_id: str) -> FloatingIp | None:
        found = next((each for each in self.floating_ips if each.network_id == pool_id), None)
        self.floating_ips = [each for each in self.floating_ips if each != found]
        return found

    @property
    def rest(self) -> list[Own]:
        """Return the floating IPs and ports that nothing has taken."""
        return [*self.floating_ips, *self.ports]


def find_spares(catalog: Catalog, project_id: str, wanted: WantedServer, in_use: Collection[str] = ()) -> Spares:
    """Return the server's leftovers, except those that the task names or inherits, or whose id is in `in_use`."""
    nics = wanted.network or ()
    ports, floating_ips = leftovers(catalog, own_description(project_id, wanted.key))
    named = list(filter(wanted.needs, ports))
    inherited = {each.id for nic in nics for each in nic.inherited_floating_ips}
    spoken_for = {
        *in_use,
        *(port.id for port in named),
        *(each.id for port in named for each in port.floating_ips),
        *inherited,
        *(each.id for each in floating_ips if wanted.needs(each)),
    }
    return Spares(
        [each for each in ports if each.id not in spoken_for],
        [each for each in floating_ips if each.id not in spoken_for],
        inherited,
    )


def own_things(ports: Collection[Port]) -> list[Own]:
    """Return those of these ports and their floating IPs that this collection made."""
    things: list[Own] = [*(each for port in ports for each in port.floating_ips), *ports]
    return [each for each in things if each.is_own]


def departing(server: Server, port: Port) -> list[Own]:
    """Return what is deleted, released or disassociated when the port leaves the server.

    A user's port keeps the user's floating IPs.
    """
    return own_things([port]) if is_users_port(server, port) else [*port.floating_ips, port]


def removal(thing: Own) -> Removal:
    """Return the entry for this port or floating IP in a change's `removes`."""
    return "port" if isinstance(thing, Port) else "floating_ip", thing.id


def removal_step(thing: Own) -> Step:
    return DeletePort(thing) if isinstance(thing, Port) else ReleaseFloatingIp(thing)


def unmarking(floating_ip: FloatingIp) -> Step:
    """Return the step that takes our mark off a floating IP, which makes it the user's, and leaves it on its port."""
    return SetFloatingIp(
        Port(floating_ip.port_id or "", ""), FloatingIpRequest(floating_ip, fixed_address=floating_ip.fixed_address)
    )


def fate(thing: Own) -> str:
    """Describe what happens to a port or floating IP when its server or NIC is removed."""
    if isinstance(thing, Port):
        return f"port {thing} is deleted"
    if thing.is_own:
        return f"floating IP {thing.name} is released (id {thing.id})"
    return f"floating IP {thing.name} is set free"


def fate_of_leftover(thing: Own) -> list[str]:
    """Describe the removal of an unused port or floating IP, and of the user's floating IPs from that port."""
    on_it = [each for each in thing.floating_ips if not each.is_own] if isinstance(thing, Port) else []
    return [f"the unused {fate(thing)}", *map(fate, on_it)]


def leftover_change(thing: Own, action: Action = "update") -> Change:
    """Return the routine change that removes an unused port or floating IP."""
    return change(
        removal(thing)[0],
        str(thing),
        None,
        action,
        thing.id,
        effect="left over from the server",
        erases=False,
        details=tuple(fate_of_leftover(thing)[1:]),
        removes=(removal(thing),),
        is_routine=True,
    )


def abandoned_change(volume: Volume, action: Action = "update") -> Change:
    """Return the routine change that deletes a volume which a replace made, and which no server has."""
    effect = "a replace made it with delete_on_termination, and no server has it"
    removes = (("volume", volume.id),)
    return change(
        "volume", str(volume), None, action, volume.id, effect=effect, erases=False, removes=removes, is_routine=True
    )
