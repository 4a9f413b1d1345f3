"""The steps of a plan. They are data: the applier knows how to take each."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from .._state.digest import Secret
from .._state.note import Note
from .._state.resources import Flavor, FloatingIp, Json, Port
from .._state.server import EDITABLE, PLUGGABLE, SHELVED, Server
from .._state.wanted import Conduct
from .._versions import Version

_POWERED = frozenset({"active", "stopped"})
_ATTACHABLE = PLUGGABLE | SHELVED | {"resized"}


NO_DEVICE: Json = {"device_id": "", "device_owner": ""}  # Takes a port from its server, as far as Neutron knows.


class Step:
    states: ClassVar[frozenset[str] | None] = None  # The server states that allow it, if not all.
    is_blocked_by_lock: ClassVar[bool] = False


class _Lockable(Step):
    is_blocked_by_lock = True


@dataclass(frozen=True)
class Lock(Step):
    pass


@dataclass(frozen=True)
class Unlock(Step):
    pass


@dataclass(frozen=True)
class On(Step):
    """Take a step on the other server of a replace."""

    server: Server
    step: Step


@dataclass(frozen=True)
class EditServer(Step):
    attributes: Mapping[str, str | None]


@dataclass(frozen=True)
class WriteTags(Step):
    states = EDITABLE
    present: frozenset[str] = frozenset()  # Both with the record. Only the tags that they differ in are touched.
    wanted: frozenset[str] = frozenset()


@dataclass(frozen=True)
class WriteMetadata(_Lockable):
    states = EDITABLE
    values: Mapping[str, str]
    remove: tuple[str, ...]


@dataclass(frozen=True)
class SetPassword(_Lockable):
    states = frozenset({"active"})
    password: Secret


@dataclass(frozen=True)
class ChangePower(_Lockable):
    verb: str
    ends_in: str


@dataclass(frozen=True)
class ConfirmResize(_Lockable):
    pass


@dataclass(frozen=True)
class Resize(_Lockable):
    states = _POWERED
    flavor: Flavor


@dataclass(frozen=True)
class Rebuild(_Lockable):
    states = _POWERED
    request: Json = field(repr=False)
    version: Version


@dataclass(frozen=True)
class Floating:
    """An address that the project has, or else the pool to take one from."""

    existing: FloatingIp | None = None
    stays_own: bool = False  # Otherwise the task has named it, which makes it the user's.
    pool_id: str | None = None
    fixed_address: str | None = None  # Where it is to lead, if the port has several.


@dataclass(frozen=True)
class NewNic:
    network_id: str
    port_id: str | None = None  # A user's port, or a leftover one of ours.
    attributes: Json = field(default_factory=dict)  # For Neutron: edits to that port, or the port to make.
    is_made_by_nova: bool = False
    address: str | None = None  # The one that Nova is asked for.
    tag: str | None = None
    floating: Floating | None = None
    is_users: bool = False  # The task names the port.


@dataclass(frozen=True)
class Plug(_Lockable):
    states = PLUGGABLE
    nic: NewNic


@dataclass(frozen=True)
class Unplug(_Lockable):
    states = PLUGGABLE
    port: Port


@dataclass(frozen=True)
class EditPort(Step):
    port: Port
    attributes: Json


@dataclass(frozen=True)
class SetFloatingIp(Step):
    port: Port
    floating: Floating | None  # None takes every address off the port.


@dataclass(frozen=True)
class MoveFloatingIp(Step):
    """Point a floating IP at a port, or at nothing, unless it has left the port that it was read on."""

    floating_ip: FloatingIp
    port_id: str | None = None
    fixed_address: str | None = None


@dataclass(frozen=True)
class PreparePort(Step):
    """Make or edit a port ahead of the boot."""

    key: str  # Stands for its id in later steps.
    nic: NewNic


@dataclass(frozen=True)
class DeletePort(Step):
    """Delete a port of ours, unless something holds it."""

    port: Port


@dataclass(frozen=True)
class ReleaseFloatingIp(Step):
    """Release a floating IP of ours, unless it has moved to another port."""

    floating_ip: FloatingIp


@dataclass(frozen=True)
class MakeVolume(Step):
    attributes: Json


@dataclass(frozen=True)
class MakeDisk(Step):
    """Make a volume that Nova would otherwise make at boot."""

    key: str  # Stands for its id in later steps.
    attributes: Json


@dataclass(frozen=True)
class ClearReservation(Step):
    volume_id: str
    attachment_id: str
    server_id: str


@dataclass(frozen=True)
class AwaitVolume(Step):
    volume_id: str


@dataclass(frozen=True)
class EditVolume(Step):
    volume_id: str
    attributes: Json
    metadata: Mapping[str, str]


@dataclass(frozen=True)
class GrowVolume(Step):
    states = EDITABLE
    volume_id: str
    size: int


@dataclass(frozen=True)
class SetReadOnly(Step):
    volume_id: str
    read_only: bool


@dataclass(frozen=True)
class DeleteVolume(Step):
    volume_id: str


@dataclass(frozen=True)
class Attach(_Lockable):
    states = _ATTACHABLE
    volume_id: str | None  # None for a volume that an earlier step makes.
    volume_name: str = ""
    device: str | None = None
    tag: str | None = None
    delete_on_termination: bool = False
    asks_cinder: bool = True


@dataclass(frozen=True)
class Detach(_Lockable):
    states = _ATTACHABLE
    volume_id: str
    asks_cinder: bool = True


@dataclass(frozen=True)
class FlagVolume(Step):
    server_id: str
    volume_id: str
    delete_on_termination: bool


@dataclass(frozen=True)
class Boot(Step):
    request: Json = field(repr=False)  # A disk's volume_key stands for the id of a volume that an earlier step makes.
    version: Version
    nics: tuple[NewNic, ...]
    predecessor_id: str | None = None  # The one namesake that is expected.
    advice: str = ""  # For a failure.


@dataclass(frozen=True)
class WriteNote(Step):
    kind: type  # Server, Port or Volume
    holder: str  # Its id, or the key of one that an earlier step makes.
    content: Json = field(repr=False)
    mark: str = ""  # By which a volume that holds it is found.
    written: frozenset[int] = frozenset()  # The parts that are there already.


@dataclass(frozen=True)
class EraseNote(Step):
    note: Note


@dataclass(frozen=True)
class EndReplace(Step):
    """Take the mark of a replace off the new server."""

    states = EDITABLE
    mark: str


@dataclass(frozen=True)
class Delete(Step):
    server: Server
    conduct: Conduct
    doomed: tuple[str, ...] = ()  # Volumes that go with it.
    discarded: tuple[str, ...] = ()  # Volumes made for a server that never ran, which must not outlive it.
    freed: tuple[str, ...] = ()  # Volumes that must be free afterwards, even if it is only soft-deleted.
    must_vanish: bool = False  # Its successor needs what it holds.
    released: tuple[FloatingIp, ...] = ()  # Floating IPs that later steps release.
    unplugged: tuple[Port, ...] = ()  # For detach_ports_before_destroy.
    leftover_key: str | None = None  # What later runs find its ports and floating IPs by, if not as the task does.


def volume_key(name: str) -> str:
    return f"volume {name}"


def port_key(position: int) -> str:
    return f"NIC {position}"
