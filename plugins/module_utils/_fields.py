"""The table of a server's fields: how each is spelled, and what a change to it takes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Action = Literal["noop", "create", "update", "resize", "rebuild", "replace", "delete"]
ACTIONS: tuple[Action, ...] = ("noop", "create", "update", "resize", "rebuild", "replace", "delete")

ALLOW_STOPPING = "allow_stopping_for_update"
ALLOW_REBUILD = "allow_rebuild"
ALLOW_REPLACE = "allow_replace"
CONSENTS = (ALLOW_STOPPING, ALLOW_REBUILD, ALLOW_REPLACE)  # Each includes those before it.

KNOWN_AFTER_APPLY = "(known after apply)"
HIDDEN = "(hidden)"


@dataclass(frozen=True)
class Cost:
    effect: str
    consent: str | None = None
    erases: bool = False


COSTS: dict[Action, Cost] = {
    "create": Cost(""),
    "update": Cost("in place"),
    "resize": Cost("the server is stopped and started again", ALLOW_STOPPING),
    "rebuild": Cost("the root disk and any ephemeral disks are erased", ALLOW_REBUILD, erases=True),
    "replace": Cost("the server is deleted and its root disk is erased", ALLOW_REPLACE, erases=True),
    "delete": Cost("its data is erased", erases=True),
}


@dataclass(frozen=True)
class Field:
    name: str
    action: Action
    spellings: tuple[str, ...] = ()  # Its arguments, if not just its name. The first one given wins.
    lost_by: tuple[Action, ...] = ()  # Unreadable, so these actions lose it unless the task gives it.
    excludes: tuple[str, ...] = ()

    @property
    def arguments(self) -> tuple[str, ...]:
        return self.spellings or (self.name,)


FIELDS = {
    field.name: field
    for field in (
        Field("name", "update"),
        Field("description", "update"),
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
        Field("key_pair", "rebuild"),
        Field("rebuild_trigger", "rebuild"),
        Field("availability_zone", "replace", ("availability_zone", "availability_zone_hints")),
        Field("hypervisor_hostname", "replace", lost_by=("replace",), excludes=("personality",)),
        Field("config_drive", "replace"),
        Field("scheduler_hints", "replace", lost_by=("replace",)),
        Field("network_mode", "replace", excludes=("network",)),
    )
}

FIELD_OF_ARGUMENT = {argument: field for field in FIELDS.values() for argument in field.arguments}


def is_unknown(value: object) -> bool:
    """Whether a value stands for something that an earlier task has yet to make."""
    return isinstance(value, str) and KNOWN_AFTER_APPLY in value


def is_secret_key(key: str) -> bool:
    """Whether a key of a server's metadata holds a password, as Cloudbase-init's does."""
    return key.lower() == "admin_pass"


def most_disruptive(actions: Iterable[Action]) -> Action:
    return max(actions, key=ACTIONS.index, default="noop")
