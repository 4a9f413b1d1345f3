"""The arguments of a volume, and the goal that they describe."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..._arguments import values
from ..._arguments.common import FLAG, ID, METADATA, NAME, REFERENCE, SIZE, WRITING
from ..._arguments.option import Arguments, Option
from ..._core.owner import Owner
from ..._core.resource import Given, Ref, ref_of
from ..lookups import image_ref
from .model import CINDERS_OWN_KEYS, OWNER_KEY

VOLUME_OPTIONS = {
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
    for key in arguments.get("metadata", {}):
        if key.lower().startswith(OWNER_KEY):
            yield f"metadata key {key} is reserved for this collection's marks"


@dataclass(frozen=True)
class WantedVolume(Given):
    name: str | None = None
    id: str | None = None
    present: bool = True
    size: int | None = None
    description: str | None = None
    metadata: Mapping[str, str] | None = None
    volume_type: Ref | None = None
    zone: str | None = None
    read_only: bool | None = None
    source_type: str = "blank"
    source: Ref | None = None
    owner: Owner | None = None
    dropped_marks: tuple[str, ...] = ()  # The keys of attachments that a deployment no longer has.
    arguments: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def key(self) -> str:
        return self.id or self.name or ""


def wanted_volume(arguments: Arguments) -> WantedVolume:
    get = arguments.get
    sources = {
        "image": image_ref(arguments),
        "snapshot": ref_of(get("snapshot_id")),
        "volume": ref_of(get("source_vol_id")),
    }
    source_type = next((name for name, source in sources.items() if source), "blank")
    return WantedVolume(
        arguments={name: value for name, value in arguments.items() if name not in WRITING},
        name=get("name"),
        id=get("id"),
        present=get("state") != "absent",
        size=get("size"),
        description=get("description"),
        metadata=get("metadata"),
        volume_type=ref_of(get("volume_type")),
        zone=get("availability_zone"),
        read_only=get("read_only"),
        source_type=source_type,
        source=sources.get(source_type),
    )
