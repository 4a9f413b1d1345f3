"""The table of a server's fields: how each is spelled, and what a change to it takes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Callable

from ..._arguments.common import DESCRIPTION, FLAG, NAME
from ..._arguments.option import Option
from ..._core.plan import Action
from ..._json import Json

EFFECTS: dict[Action, str] = {
    "update": "in place",
    "resize": "the server is stopped and started again",
    "rebuild": "the root disk and any ephemeral disks are erased",
    "replace": "the server is deleted and its root disk is erased",
}


@dataclass(frozen=True)
class Field:
    """One property of a server that a task can manage."""

    name: str
    action: Action
    spellings: tuple[str, ...] = ()  # Its arguments, if not just its name. The first one given wins.
    lost_by: tuple[Action, ...] = ()  # Unreadable, so these actions lose it unless the task gives it.
    excludes: tuple[str, ...] = ()

    @property
    def arguments(self) -> tuple[str, ...]:
        """Return the names of the arguments that set it."""
        return self.spellings or (self.name,)


@dataclass(frozen=True)
class PlainField(Field):
    """One value that Nova takes at boot and shows as it is.

    The row is all that it needs: to be validated, read, compared, sent, shown, inherited by a replace and imported.
    """

    key: str = ""  # In Nova's requests and replies.
    option: Option = NAME
    blank: Any = None  # What it is on a server that has none.
    parse: Callable[[Any], Any] = lambda value: value


def _is_true(value: object) -> bool:
    return str(value).lower() in ("true", "1")


FIELDS = {
    field.name: field
    for field in (
        Field("name", "update"),
        PlainField("description", "update", key="description", option=DESCRIPTION, blank=""),
        Field("metadata", "update"),
        Field("tags", "update"),
        Field("admin_pass", "update", lost_by=("rebuild", "replace")),
        Field("power_state", "update"),
        Field("deletion_protection", "update"),
        Field("network", "update", excludes=("network_mode",)),
        Field("security_groups", "update"),
        Field("block_device", "update"),
        Field("flavor", "resize", ("flavor_id", "flavor_name", "flavor_min")),
        Field("image", "rebuild", ("image_id", "image_name", "image_family")),
        Field("user_data", "rebuild", ("user_data_base64", "user_data"), lost_by=("replace",)),
        Field("personality", "rebuild", lost_by=("rebuild", "replace")),
        PlainField("key_pair", "rebuild", key="key_name"),
        Field("rebuild_trigger", "rebuild"),
        Field("availability_zone", "replace", ("availability_zone", "availability_zone_hints")),
        Field("hypervisor_hostname", "replace", lost_by=("replace",), excludes=("personality",)),
        PlainField("config_drive", "replace", key="config_drive", option=FLAG, blank=False, parse=_is_true),
        Field("scheduler_hints", "replace", lost_by=("replace",)),
        Field("network_mode", "replace", excludes=("network",)),
    )
}

PLAIN_FIELDS = {name: field for name, field in FIELDS.items() if isinstance(field, PlainField)}
EDITABLE_FIELDS = [name for name, field in PLAIN_FIELDS.items() if field.action == "update"]
FIELD_OF_ARGUMENT = {argument: field for field in FIELDS.values() for argument in field.arguments}


def is_secret_key(key: str) -> bool:
    """Return whether a key of a server's metadata holds a password, as Cloudbase-init's does."""
    return key.lower() == "admin_pass"


def with_plain(values: Mapping[str, Any], body: Mapping[str, Any]) -> dict[str, Any]:
    """Return the plain fields by name, with those that a request or a reply of Nova has in place of `values`."""
    return {
        name: (field.parse(body[field.key]) or field.blank) if field.key in body else values.get(name, field.blank)
        for name, field in PLAIN_FIELDS.items()
    }


def plain_body(values: Mapping[str, Any]) -> Json:
    """Return plain fields under Nova's keys."""
    return {PLAIN_FIELDS[name].key: value for name, value in values.items()}
