"""Resolve a flavor, and tell whether a server has it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import NamedTuple

from ..._core.builder import PlanBuilder, candidates
from ..._core.catalog import Catalog
from ..._core.resource import Ref
from ..._unknown import KNOWN_AFTER_APPLY
from ..lookups import EXTRA_SPECS, FLAVOR, IMAGE, Flavor, Image
from ..volume.model import SNAPSHOT, VOLUME
from .describe import likely_flavor_id
from .disks.match import root_volume
from .image import resolve_image
from .model import Server
from .read import FLAVOR_ID
from .update.builder import ServerBuilder
from .update.pair import Pair
from .update.steps import Resize
from .wanted import Disk, FlavorMinimum, WantedServer


class Needs(NamedTuple):
    """What the rest of a task asks of a flavor, in the flavor's own units."""

    ram: int = 0
    disk: int = 0
    ephemeral: int = 0
    swap: int = 0

    def are_met_by(self, flavor: Flavor) -> bool:
        return all(getattr(flavor, name) >= amount for name, amount in self._asdict().items())


_NO_NEEDS = Needs()


def _fits(catalog: Catalog, flavor: Flavor, minimum: FlavorMinimum) -> bool:
    if flavor.vcpus < minimum.vcpus or flavor.ram < minimum.ram or flavor.disk < minimum.disk:
        return False
    is_hidden = minimum.extra_specs and flavor.extra_specs is None and flavor.id  # From the list, below Nova 2.61.
    return (
        minimum.extra_specs.items()
        <= (catalog.ask(EXTRA_SPECS, flavor.id) if is_hidden else flavor.extra_specs or {}).items()
    )


def has_flavor(catalog: Catalog, server: Server, request: Ref | FlavorMinimum) -> bool:
    """Return whether the server has the flavor that is named, or one that meets the minimum."""
    if isinstance(request, FlavorMinimum):
        return _fits(catalog, server.flavor, request)
    if request.by == "name":
        return request.value == server.flavor.name
    return request.value == likely_flavor_id(catalog, server) or (
        not server.flavor.id and request.value == catalog.ask(FLAVOR_ID, server)
    )


def _scratch_needs(wanted: WantedServer) -> Needs:
    disks = [disk for disk in wanted.block_device or () if disk.is_local and not disk.is_root]
    return Needs(
        ephemeral=sum(disk.size or 0 for disk in disks if not disk.is_swap),
        swap=sum(disk.size * 1024 if disk.size else 1 for disk in disks if disk.is_swap),
    )


def boot_needs(builder: PlanBuilder, wanted: WantedServer) -> Needs:
    """Return what a new server's image and disks need of its flavor."""
    root, needs = wanted.root, _scratch_needs(wanted)
    if wanted.image is None:
        return needs._replace(ram=_ram_of_root(builder, root) if root else 0)
    image = resolve_image(builder, wanted.image, wanted.spellings.get("image", "image"))
    if image.root_snapshot_id or (root and not root.is_local):
        return needs._replace(ram=image.min_ram)
    return needs._replace(ram=image.min_ram, disk=max(1, image.min_disk, (root.size or 0) if root else 0))


def _ram_of_root(builder: PlanBuilder, root: Disk) -> int:
    """Return the min_ram of the image that an existing root volume, or a snapshot's volume, was made from."""
    ref = root.source
    if ref and root.source_type == "snapshot":
        ref = next((Ref(each.volume_id, "id") for each in candidates(builder.catalog, SNAPSHOT, ref)), None)
    return max((volume.min_ram for volume in candidates(builder.catalog, VOLUME, ref)), default=0) if ref else 0


def _resize_needs(builder: ServerBuilder, new_image: Image | None) -> Needs:
    """Return what the server's disks, its image and any new image need of a flavor.

    Both images count, because a resize comes before a rebuild.
    """
    server, root = builder.server, root_volume(builder.catalog, builder.server)
    own_id = server.image_id or server.nominal_image_id
    images = [image for image in (own_id and builder.catalog.get(IMAGE, own_id), new_image) if image]
    has_sized_root = server.image_id and server.flavor.disk  # A cloud that booted it without a disk allows that.
    return _scratch_needs(builder.wanted)._replace(
        ram=max([root.min_ram if root else 0, *(image.min_ram for image in images)]),
        disk=max([1, *(image.min_disk for image in images)]) if has_sized_root else 0,
    )


def resolve_flavor(
    builder: PlanBuilder,
    request: Ref | FlavorMinimum,
    argument: str,
    grown_from: Flavor | None = None,
    needs: Needs = _NO_NEEDS,
) -> Flavor:
    """Return the flavor that is named, or the smallest that meets the minimum and `needs`.

    One whose disks are no smaller than those of `grown_from` is preferred. After a problem, it returns a stand-in that
    lets planning go on.
    """
    if isinstance(request, Ref):
        return builder.find(FLAVOR, request, argument) or Flavor(KNOWN_AFTER_APPLY, request.value)

    def preference(flavor: Flavor) -> tuple[object, ...]:
        shrinks = grown_from is not None and _shrinks(grown_from, flavor)
        return shrinks, *flavor.sizes, len(flavor.extra_specs or ()), flavor.name

    for flavor in sorted(builder.catalog.search(FLAVOR), key=preference):
        if needs.are_met_by(flavor) and _fits(builder.catalog, flavor, request):
            return flavor
    minimum, needed = _listed(asdict(request)), _listed(needs._asdict())
    besides = f" and what the server's image and disks need ({needed})" if needed else ""
    builder.refuse(f"flavor_min: no flavor has at least {minimum}{besides}")
    return Flavor(KNOWN_AFTER_APPLY, KNOWN_AFTER_APPLY)


def _listed(amounts: Mapping[str, object]) -> str:
    return ", ".join(f"{name} {value}" for name, value in amounts.items() if value)


def _shrinks(old: Flavor, new: Flavor) -> bool:
    return new.disk < old.disk or new.ephemeral < old.ephemeral


def compare_flavor(pair: Pair, request: Ref | FlavorMinimum) -> ServerBuilder:
    """Plan a resize if the server lacks the flavor, or the confirmation of a resize that has given it that one."""
    builder = ServerBuilder(pair)
    server = builder.server
    if not has_flavor(builder.catalog, server, request):
        _resize(builder, request, _resize_needs(builder, None) if isinstance(request, FlavorMinimum) else _NO_NEEDS)
    elif server.state == "resized":
        effect = "the resize that awaits confirmation is confirmed"
        builder.differs("flavor", "(unconfirmed)", server.flavor.name, effect=effect, consent=None, is_routine=True)
    return builder


def make_room_for(builder: ServerBuilder, image: Image) -> None:
    """Let flavor_min choose again if the flavor is too small for the image of a rebuild, which is known last."""
    request, flavor = builder.wanted.flavor, builder.future.flavor
    if not (isinstance(request, FlavorMinimum) and builder.manages("flavor")) or flavor.id == KNOWN_AFTER_APPLY:
        return
    is_too_small = flavor.ram < image.min_ram or 0 < flavor.disk < image.min_disk
    if is_too_small and builder.server.state != "error":  # In ERROR, nothing can come before the rebuild.
        builder.changes[:] = [each for each in builder.changes if each.field != "flavor" or each.action != "resize"]
        builder.steps[:] = [(name, step) for name, step in builder.steps if name != "flavor"]
        _resize(builder, request, _resize_needs(builder, image))


def _resize(builder: ServerBuilder, request: Ref | FlavorMinimum, needs: Needs) -> None:
    server = builder.server
    in_use = server.flavor if server.image_id else replace(server.flavor, disk=0)
    flavor = resolve_flavor(builder, request, builder.argument("flavor"), in_use, needs)
    if flavor.id != KNOWN_AFTER_APPLY and _shrinks(in_use, flavor):
        builder.warn(
            f"{flavor.name} has a smaller disk than {server.flavor.name}, which most clouds refuse to resize to"
        )
    consent = builder.consent_to_interrupt
    cost = {} if consent else {"effect": "while the server is off"}
    builder.differs(
        "flavor", server.flavor.name, flavor.name, Resize(flavor), wanted=flavor.id, consent=consent, **cost
    )
    builder.becomes(flavor=flavor)
