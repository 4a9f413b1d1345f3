"""Read the resources of a Terraform or OpenTofu state. It holds secrets, so no message quotes it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils._arguments.validate import plain
from ..module_utils._arguments.values import to_bytes
from ..module_utils._json import Json

FORMAT = 4
PULL = "Pass what `terraform state pull` or `tofu state pull` prints."
DAMAGED = f"The state is damaged: its resources are not as Terraform writes them. {PULL}"

_LOOKALIKES = {  # By a key that only they have.
    "planned_values": f"This is a plan, not a state. {PULL}",
    "format_version": f"This is the output of `show -json`, not the state itself. {PULL}",
    "encrypted_data": "This state is encrypted. Pass what `tofu state pull` prints.",
    "backend": f"This file only says where a backend keeps the state. {PULL}",
    "deployment": "This is a Pulumi stack. Use os_instance_v2_info or the playbook import_project instead.",
    "checkpoint": "This is a Pulumi stack. Use os_instance_v2_info or the playbook import_project instead.",
}


class StateError(AnsibleFilterError):
    """The input is not a state that can be read. The message says what it is and what to do about it."""


@dataclass
class Resource:
    """One instance of a resource in a state, with notes for the user on its conversion."""

    type: str
    address: str
    provider: str
    attributes: Json  # Without those that are marked as sensitive.
    is_deposed: bool = False
    notes: list[str] = field(default_factory=list)


def read_resources(state: object) -> Iterator[Resource]:
    """Yield each instance of each managed resource."""
    for block in _document(state)["resources"]:
        if block["mode"] == "managed":
            for instance in block["instances"]:
                yield _resource(block, instance)


def _document(state: object) -> Json:
    document = plain(state)
    if isinstance(document, (str, bytes)):
        document = _parsed(to_bytes(document) if isinstance(document, str) else document)
    if not isinstance(document, dict):
        raise StateError(f"This is not a state, which is one JSON object. {PULL}")
    version = document.get("version")
    if version == FORMAT and "resources" in document:
        return document
    for key, message in _LOOKALIKES.items():
        if key in document:
            raise StateError(message)
    if version in range(1, FORMAT) and "modules" in document:
        raise StateError(
            f"This state has format {version}, from Terraform 0.11 or older, and only format {FORMAT} can be read. "
            "Upgrade it with Terraform 0.12 or later, or describe the servers with os_instance_v2_info instead."
        )
    if isinstance(version, int) and version > FORMAT:
        raise StateError(
            f"This state is newer than format {FORMAT}, the only one that can be read. "
            "Describe the servers with os_instance_v2_info instead."
        )
    raise StateError(f"This is not a Terraform state: it lacks a version or resources. {PULL}")


def _parsed(data: bytes) -> Any:
    if data.startswith(b"PK\x03\x04"):
        raise StateError(f"This is a saved plan file, not a state. {PULL}")
    if not data.strip():
        raise StateError(f"The state is empty, as the local file is when a backend keeps the state. {PULL}")
    try:
        return json.loads(data)  # Given bytes, it also reads the UTF-16 that PowerShell redirects into.
    except json.JSONDecodeError as error:
        is_path = error.pos == 0 and b"\n" not in data
        place = f"at line {error.lineno}, column {error.colno}"
        advice = (
            "If this is a file's name, pass lookup('file', NAME)." if is_path else f"It was edited or cut short. {PULL}"
        )
    except (ValueError, RecursionError):
        place, advice = "in any encoding that JSON has", PULL
    raise StateError(f"The state is not valid JSON {place}. {advice}")  # Out here, so that no cause carries the text.


def _resource(block: Json, instance: Json) -> Resource:
    index = f"[{json.dumps(instance['index_key'])}]" if "index_key" in instance else ""
    address = ".".join(filter(None, (block.get("module"), block["type"], block["name"]))) + index
    if "attributes_flat" in instance:
        raise StateError("This state was only half upgraded from Terraform 0.11. Run `terraform refresh` first.")
    resource = Resource(
        block["type"], address, block.get("provider", ""), instance["attributes"], "deposed" in instance
    )
    for path in instance.get("sensitive_attributes") or ():
        _withhold(resource, [step["value"] for step in path])
    if instance.get("status") == "tainted":
        resource.notes.append("Terraform has marked it as tainted, and meant to replace it.")
    return resource


def _withhold(resource: Resource, path: list[Any]) -> None:
    """Remove an attribute or a metadata key that is marked as sensitive, and note that."""
    holder, key, shown = resource.attributes, path[0], path[0]
    if key == "metadata" and len(path) > 1:
        holder, key = holder.get("metadata") or {}, path[1]["value"]
        shown = f"The metadata key {json.dumps(key)}"
    if holder.pop(key, None):
        resource.notes.append(f"{shown} is marked as sensitive, and was not copied.")
