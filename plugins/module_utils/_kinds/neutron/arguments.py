"""The options that Neutron's kinds share with each other and with a server's NICs."""

from __future__ import annotations

from ..._arguments import values
from ..._arguments.common import CONSENT, ID, NAME, WRITING
from ..._arguments.option import Option
from .addresses import looks_like_address
from .model import OWN_DESCRIPTION, UNFINISHED

_VNIC_TYPES = (
    "normal",
    "direct",
    "direct-physical",
    "macvtap",
    "baremetal",
    "virtio-forwarder",
    "smart-nic",
    "vdpa",
    "accelerator-direct",
    "accelerator-direct-physical",
    "remote-managed",
)


def _description(text: str) -> str:
    if text.startswith((UNFINISHED, OWN_DESCRIPTION)):
        raise ValueError("starts with words that are reserved for this collection's marks")
    return values.description(text)


def name_or_address(text: str) -> str:
    """Check the name or the address of a floating IP."""
    return values.address(4)(text) if looks_like_address(text) else values.label(text)


VNIC_TYPE = Option(choices=_VNIC_TYPES)
ADDRESS_PAIRS = Option(
    "list",
    "dict",
    {"ip_address": Option(required=True, convert=values.address_or_range), "mac_address": Option(convert=values.mac)},
)
NETWORK_OPTION = Option(aliases=("network_id",), convert=values.reference, selects=True)
ROUTE = {
    "destination_cidr": Option(aliases=("destination",), required=True, convert=values.address_or_range),
    "next_hop": Option(aliases=("nexthop",), required=True, convert=values.any_address),
}
NEUTRON_OPTIONS = {
    **WRITING,
    **CONSENT,
    "name": NAME,
    "id": ID,
    "description": Option(verbatim=True, convert=_description),
    "tags": Option("list", "str", convert=values.server_tag, at_most=45),  # Neutron takes 50, with the marks.
}
