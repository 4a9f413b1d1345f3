"""The questions that a planner may put to the cloud. Each has one answer throughout a plan."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Callable, Generic, Protocol, TypeVar

from .._versions import Version
from . import resources
from .resources import Attachment, Flavor, Json, Named, Volume
from .server import Server, parse_server

T = TypeVar("T", bound=Named)


@dataclass(frozen=True)
class Kind(Generic[T]):
    label: str
    parse: Callable[[Json], T]
    made_by_tasks: bool = True  # If one is missing from a preview, an earlier task may yet make it.


IMAGE = Kind("image", resources.parse_image, made_by_tasks=False)
FLAVOR = Kind("flavor", resources.parse_flavor, made_by_tasks=False)
ZONE = Kind("availability zone", resources.parse_named, made_by_tasks=False)
KEY_PAIR = Kind("key pair", resources.parse_named)
SERVER = Kind("server", parse_server)
SERVER_GROUP = Kind("server group", resources.parse_server_group)
NETWORK = Kind("network", resources.parse_network)
SUBNET = Kind("subnet", resources.parse_subnet)
PORT = Kind("port", resources.parse_port)
FLOATING_IP = Kind("floating IP", resources.parse_floating_ip)
SECURITY_GROUP = Kind("security group", resources.parse_named)
VOLUME = Kind("volume", resources.parse_volume)
VOLUME_TYPE = Kind("volume type", resources.parse_named, made_by_tasks=False)
VOLUME_ZONE = Kind("volume availability zone", resources.parse_named, made_by_tasks=False)
SNAPSHOT = Kind("snapshot", resources.parse_snapshot)


class Catalog(Protocol):
    @property
    def project_id(self) -> str:
        """That of the credentials."""

    @property
    def user_id(self) -> str | None:
        """That of the credentials. None if they are a bare token."""

    @property
    def region(self) -> str | None:
        """None if the configuration names none."""

    def version(self, service: str) -> Version | None:
        """The highest microversion of nova or cinder; None if the cloud lacks the service."""

    def get(self, kind: Kind[T], resource_id: str) -> T | None:
        """None if there is no such thing, never because a read failed."""

    def search(self, kind: Kind[T], **filters: str) -> Sequence[T]:
        """Those that match the API's own filters. A name is matched exactly."""

    def flavor_id(self, server: Server) -> str:
        """The id of the flavor that the server was given, even if that is gone."""

    def extra_specs(self, flavor: Flavor) -> Mapping[str, str]:
        """Below Nova 2.61, the flavor list leaves them out."""

    def attachments(self, server_id: str) -> Mapping[str, Attachment]:
        """By volume id."""

    def holders(self, volume_id: str) -> Sequence[str]:
        """The ids of the servers that have the volume attached or reserved."""

    def reservations(self, volume_id: str) -> Mapping[str, str]:
        """The server id of each attachment in Cinder that was begun and never connected, by the attachment's id."""

    def marked_volumes(self, key: str, value: str) -> Sequence[Volume]:
        """The volumes that have this among their `marks`."""

    def nic_tags(self, server_id: str) -> Mapping[str, str | None]:
        """By port id. Needs Nova 2.70."""

    def rebuilds(self, server_id: str) -> Sequence[tuple[str, bool]]:
        """The request id of each rebuild and whether it succeeded, newest first."""

    def headroom(self, service: str) -> Mapping[str, int]:
        """What is left of each limited quota of nova or cinder."""
