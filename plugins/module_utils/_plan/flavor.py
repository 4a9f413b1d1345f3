"""Resolve a flavor, and tell whether a server has it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import NamedTuple

from .._fields import KNOWN_AFTER_APPLY
from .._state.catalog import FLAVOR, IMAGE, SNAPSHOT, VOLUME, Catalog
from .._state.describe import likely_flavor_id
from .._state.disks import root_volume
from .._state.resources import Flavor, Image
from .._state.server import Server
from .._state.wanted import Disk, FlavorMinimum, Ref, WantedServer
from .draft import Draft
from .image import resolve_image
from .server_draft import ServerDraft
from .steps import Resize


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
    return not minimum.extra_specs or minimum.extra_specs.items() <= catalog.extra_specs(flavor).items()


def has_flavor(catalog: Catalog, server: Server, request: Ref | FlavorMinimum) -> bool:
    if isinstance(request, FlavorMinimum):
        return _fits(catalog, server.flavor, request)
    if request.by == "name":
        return request.value == server.flavor.name
    return request.value == likely_flavor_id(catalog, server) or request.value == catalog.flavor_id(server)


def _scratch_needs(wanted: WantedServer) -> Needs:
    disks = [disk for disk in wanted.block_device or () if disk.is_local and not disk.is_root]
    return Needs(
        ephemeral=sum(disk.size or 0 for disk in disks if not disk.is_swap),
        swap=sum(disk.size * 1024 if disk.size else 1 for disk in disks if disk.is_swap),
    )


def boot_needs(draft: Draft, wanted: WantedServer) -> Needs:
    """What a new server's image and disks ask of its flavor."""
    root, needs = wanted.root, _scratch_needs(wanted)
    if wanted.image is None:
        return needs._replace(ram=_ram_of_root(draft, root) if root else 0)
    image = resolve_image(draft, wanted.image, wanted.spellings.get("image", "image"))
    if image.root_snapshot_id or (root and not root.is_local):
        return needs._replace(ram=image.min_ram)
    return needs._replace(ram=image.min_ram, disk=max(1, image.min_disk, (root.size or 0) if root else 0))


def _ram_of_root(draft: Draft, root: Disk) -> int:
    """An existing volume remembers the min_ram of its image, and a snapshot has its volume's."""
    ref = root.source
    if ref and root.source_type == "snapshot":
        ref = next((Ref(each.volume_id, "id") for each in draft.candidates(SNAPSHOT, ref)), None)
    return max((volume.min_ram for volume in draft.candidates(VOLUME, ref)), default=0) if ref else 0


def _resize_needs(draft: ServerDraft, new_image: Image | None) -> Needs:
    """A resize comes before a rebuild, so the flavor must suit both the present image and the new one."""
    server, root = draft.server, root_volume(draft.catalog, draft.server)
    own_id = server.image_id or server.nominal_image_id
    images = [image for image in (own_id and draft.catalog.get(IMAGE, own_id), new_image) if image]
    has_sized_root = server.image_id and server.flavor.disk  # A cloud that booted it without a disk allows that.
    return _scratch_needs(draft.wanted)._replace(
        ram=max([root.min_ram if root else 0, *(image.min_ram for image in images)]),
        disk=max([1, *(image.min_disk for image in images)]) if has_sized_root else 0,
    )


def resolve_flavor(
    draft: Draft,
    request: Ref | FlavorMinimum,
    argument: str,
    grown_from: Flavor | None = None,
    needs: Needs = _NO_NEEDS,
) -> Flavor:
    """After a problem, a stand-in that lets planning go on."""
    if isinstance(request, Ref):
        return draft.find(FLAVOR, request, argument) or Flavor(KNOWN_AFTER_APPLY, request.value)

    def preference(flavor: Flavor) -> tuple[object, ...]:
        shrinks = grown_from is not None and _shrinks(grown_from, flavor)
        return shrinks, *flavor.sizes, len(flavor.extra_specs or ()), flavor.name

    for flavor in sorted(draft.catalog.search(FLAVOR), key=preference):
        if needs.are_met_by(flavor) and _fits(draft.catalog, flavor, request):
            return flavor
    minimum, needed = _listed(asdict(request)), _listed(needs._asdict())
    besides = f" and what the server's image and disks need ({needed})" if needed else ""
    draft.refuse(f"flavor_min: no flavor has at least {minimum}{besides}")
    return Flavor(KNOWN_AFTER_APPLY, KNOWN_AFTER_APPLY)


def _listed(amounts: Mapping[str, object]) -> str:
    return ", ".join(f"{name} {value}" for name, value in amounts.items() if value)


def _shrinks(old: Flavor, new: Flavor) -> bool:
    return new.disk < old.disk or new.ephemeral < old.ephemeral


def compare_flavor(draft: ServerDraft, request: Ref | FlavorMinimum) -> None:
    server = draft.server
    if not has_flavor(draft.catalog, server, request):
        _resize(draft, request, _resize_needs(draft, None) if isinstance(request, FlavorMinimum) else _NO_NEEDS)
    elif server.state == "resized":
        effect = "the resize that awaits confirmation is confirmed"
        draft.differs("flavor", "(unconfirmed)", server.flavor.name, effect=effect, consent=None, is_routine=True)
        draft.becomes(state=draft.route.states[1], status="SHUTOFF" if server.powered_off else "ACTIVE")


def make_room_for(draft: ServerDraft, image: Image) -> None:
    """Let flavor_min choose again if the flavor is too small for the image of a rebuild, which is known last."""
    request, flavor = draft.wanted.flavor, draft.future.flavor
    if not (isinstance(request, FlavorMinimum) and draft.manages("flavor")) or flavor.id == KNOWN_AFTER_APPLY:
        return
    is_too_small = flavor.ram < image.min_ram or 0 < flavor.disk < image.min_disk
    if is_too_small and draft.server.state != "error":  # In ERROR, nothing can come before the rebuild.
        draft.changes[:] = [each for each in draft.changes if each.field != "flavor" or each.action != "resize"]
        draft.steps[:] = [(name, step) for name, step in draft.steps if name != "flavor"]
        _resize(draft, request, _resize_needs(draft, image))


def _resize(draft: ServerDraft, request: Ref | FlavorMinimum, needs: Needs) -> None:
    server = draft.server
    in_use = server.flavor if server.image_id else replace(server.flavor, disk=0)
    flavor = resolve_flavor(draft, request, draft.argument("flavor"), in_use, needs)
    if flavor.id != KNOWN_AFTER_APPLY and _shrinks(in_use, flavor):
        draft.warn(f"{flavor.name} has a smaller disk than {server.flavor.name}, which most clouds refuse to resize to")
    consent = draft.consent_to_interrupt
    cost = {} if consent else {"effect": "while the server is off"}
    draft.differs("flavor", server.flavor.name, flavor.name, Resize(flavor), wanted=flavor.id, consent=consent, **cost)
    draft.becomes(flavor=flavor)
