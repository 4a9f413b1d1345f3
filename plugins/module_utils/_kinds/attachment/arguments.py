"""The arguments of an attachment, and the goal that they describe."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..._arguments import values
from ..._arguments.common import DEVICE_TAG, FLAG, WRITING
from ..._arguments.option import Arguments, Option
from ..._core.owner import Owner
from ..._core.resource import Ref
from ..._unknown import KNOWN_AFTER_APPLY, has_placeholder, parse_unknown


def _attachment_id(text: str) -> str:
    parts = text.split("/")
    if len(parts) != 2 or not all(parts):
        raise ValueError("must have the form <instance>/<volume>")
    return "/".join(values.reference(part.strip()) for part in parts)


ATTACHMENT_OPTIONS = {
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
        elif not has_placeholder(arguments["id"]) and arguments.get(name) not in (
            None,
            arguments["id"].split("/")[position],
        ):
            yield f"id and {name} disagree"


@dataclass(frozen=True)
class WantedAttachment:
    server: Ref
    volume: Ref
    present: bool = True
    device: str | None = None
    tag: str | None = None
    delete_on_termination: bool | None = None
    asks_cinder: bool = True
    owner: Owner | None = None  # Its entries are those of the server.


def wanted_attachment(arguments: Arguments) -> WantedAttachment:
    get = arguments.get
    server, separator, volume = map(parse_unknown, get("id", "").partition("/"))
    return WantedAttachment(
        server=Ref(get("instance_id") or server),
        volume=Ref(get("volume_id") or (volume if separator else KNOWN_AFTER_APPLY)),
        present=get("state") != "absent",
        device=get("device"),
        tag=get("tag"),
        delete_on_termination=get("delete_on_termination"),
        asks_cinder=not get("vendor_options", {}).get("ignore_volume_confirmation"),
    )
