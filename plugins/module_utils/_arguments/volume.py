"""The arguments of a volume, and those of an attachment."""

from __future__ import annotations

from collections.abc import Iterator

from .._fields import is_unknown
from . import values
from .common import DEVICE_TAG, FLAG, ID, METADATA, NAME, REFERENCE, SIZE, WRITING
from .option import Arguments, Option

CINDERS_OWN_KEYS = ("attached_mode", "readonly")  # In a volume's metadata.

VOLUME = {
    **WRITING,
    "name": NAME,
    "id": ID,
    "size": SIZE,
    "description": Option(verbatim=True, convert=lambda text: values.label(text.strip())),  # As Cinder would.
    "metadata": METADATA,
    "volume_type": REFERENCE,
    "availability_zone": NAME,
    "read_only": FLAG,
    "image_id": REFERENCE,
    "image_name": NAME,
    "snapshot_id": REFERENCE,
    "source_vol_id": REFERENCE,
    "multiattach": FLAG,
}


def volume_problems(arguments: Arguments) -> Iterator[str]:
    if "name" not in arguments and "id" not in arguments:
        yield "name or id is required"
    image = "image_id" if "image_id" in arguments else "image_name"
    sources = [name for name in (image, "snapshot_id", "source_vol_id") if name in arguments]
    if len(sources) > 1:
        yield f"a volume has one source, so {' and '.join(sources)} exclude each other"
    if "multiattach" in arguments:
        yield "multiattach comes from the volume's type: name a multiattach type in volume_type"
    for key in arguments.get("metadata", {}).keys() & CINDERS_OWN_KEYS:
        yield f"metadata key {key} belongs to Cinder: use read_only"


def _attachment_id(text: str) -> str:
    parts = text.split("/")
    if len(parts) != 2 or not all(parts):
        raise ValueError("must have the form <instance>/<volume>")
    return "/".join(values.reference(part.strip()) for part in parts)


ATTACHMENT = {
    **WRITING,
    "id": Option(convert=_attachment_id),
    "instance_id": Option(aliases=("instance",), convert=values.reference),
    "volume_id": Option(aliases=("volume",), convert=values.reference),
    "device": Option(convert=values.matching(r"/dev/x?[a-z]?d?[a-z]+[0-9]*", "a device such as /dev/vdc")),
    "tag": DEVICE_TAG,
    "multiattach": FLAG,
    "delete_on_termination": FLAG,
    "vendor_options": Option("dict", options={"ignore_volume_confirmation": FLAG}),
}


def attachment_problems(arguments: Arguments) -> Iterator[str]:
    for position, name in enumerate(("instance_id", "volume_id")):
        if "id" not in arguments:
            if name not in arguments:
                yield f"{name} is required, unless id gives both"
        elif not is_unknown(arguments["id"]) and arguments.get(name) not in (
            None,
            arguments["id"].split("/")[position],
        ):
            yield f"id and {name} disagree"
