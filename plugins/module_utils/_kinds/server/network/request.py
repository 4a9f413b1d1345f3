"""Describe what a new NIC asks of Neutron and Nova."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...._json import Json
from ...floating_ip.model import FloatingIp


@dataclass(frozen=True)
class FloatingIpRequest:
    """The floating IP that a NIC is to get: one that the project has, or else a new one from a pool."""

    existing: FloatingIp | None = None
    stays_own: bool = False  # Otherwise the task has named it, which makes it the user's.
    pool_id: str | None = None
    fixed_address: str | None = None  # Where it is to lead, if the port has several.


@dataclass(frozen=True)
class NewNic:
    """The port to make or edit for a new NIC, with its device tag and floating IP."""

    network_id: str
    port_id: str | None = None  # A user's port, or a leftover one of ours.
    attributes: Json = field(default_factory=dict)  # For Neutron: edits to that port, or the port to make.
    is_made_by_nova: bool = False
    address: str | None = None  # The one that Nova is asked for.
    tag: str | None = None
    floating: FloatingIpRequest | None = None
    is_users: bool = False  # The task names the port.


def port_key(position: int) -> str:
    """Return the key that stands for a NIC's port in later steps, until the port has an id."""
    return f"NIC {position}"
