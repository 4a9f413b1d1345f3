"""Resolve an image, and tell whether a server has it. A new, renamed or deleted image in Glance is not drift."""

from __future__ import annotations

import re

from ..._core.builder import PlanBuilder
from ..._core.resource import Ref, timestamp
from ..._unknown import KNOWN_AFTER_APPLY
from ..lookups import IMAGE, Flavor, Image
from ..volume.model import Volume
from .disks.match import root_volume, snapshot_images
from .read import REBUILDS
from .update.builder import ServerBuilder
from .update.pair import Pair

_VERSION_OR_DATE = r"(?:[-_. ]v?[0-9]+(?:[-_.:T ][0-9]+)*Z?)?"


def matches_image(request: Ref, image_id: str | None, name: str | None) -> bool:
    """Return whether an image with this id and name fits the request, which may name a family."""
    if request.by == "family":
        return re.fullmatch(re.escape(request.value) + _VERSION_OR_DATE, name or "") is not None
    return request.names(image_id, name)


def image_facts(request: Ref | None, image_id: str | None) -> list[object]:
    """Return what the record keeps of an image: how the task asked for it, and its id."""
    return [_as_requested(request), ("image", image_id)] if request else []


def _as_requested(request: Ref) -> object:
    return "request", request.by, request.value


def _newest_of_family(builder: PlanBuilder, family: Ref) -> Image | None:
    members = [
        image for image in builder.catalog.search(IMAGE, status="active") if matches_image(family, None, image.name)
    ]
    return max(
        members,
        key=lambda image: (
            image.created,
            [int(number) for number in re.findall("[0-9]+", image.name)],
            image.id,
        ),
        default=None,
    )


def resolve_image(builder: PlanBuilder, request: Ref, argument: str) -> Image:
    """Return the image to boot from. After a problem, it may return a stand-in that lets planning go on."""
    if request.by == "family" and not request.is_unknown:
        image = _newest_of_family(builder, request)
        if image is None:
            builder.refuse(f"{argument}: no active image is named {request}, alone or with a version or date")
    else:
        image = builder.find(IMAGE, request, argument)
    if image and image.status != "active":
        builder.refuse(f"{argument}: the image {image} is {image.status}, not active")
    return image or Image(KNOWN_AFTER_APPLY, request.value)


def check_image_fits(builder: PlanBuilder, image: Image, flavor: Flavor, root_size: int | None) -> None:
    """Refuse an image that needs more RAM than the flavor has, or more disk than the root has."""
    if flavor.id == KNOWN_AFTER_APPLY:
        return
    if image.min_ram > flavor.ram:
        builder.refuse(f"the image {image.name} needs {image.min_ram} MB of RAM, and {flavor.name} has {flavor.ram}")
    if root_size and image.min_disk > root_size:
        builder.refuse(f"the image {image.name} needs a disk of {image.min_disk} GB, and the root has {root_size}")


def _origin(builder: ServerBuilder) -> tuple[Volume | None, str | None]:
    """Return the server's root volume, if it has one, and the id of the image that its root was made from."""
    server, request = builder.server, builder.wanted.image
    root = root_volume(builder.catalog, server)
    if root is None or server.nominal_image_id:
        return root, server.nominal_image_id or server.image_id
    images = snapshot_images(builder.catalog, root, request)
    asked = [each for each in images if request and matches_image(request, each.id, each.name)]
    if asked or _shows_an_ancestor(builder, root):
        return root, next((each.id for each in asked or images), None)
    return root, root.image_id


def _shows_an_ancestor(builder: ServerBuilder, root: Volume | None) -> bool:
    """Return whether the root volume shows another image than the recorded one because it came from a snapshot.

    A root made from an image's snapshot shows not that image, but the one that the snapshot's volume came from.
    """
    if root is None or not root.snapshot_id or not builder.shown_record("image"):
        return False
    return not builder.server.has_recorded("image", ("image", root.image_id))


def current_image(builder: ServerBuilder) -> tuple[str | None, str | None]:
    """Return the id and the present name of the image that the server was made from, as far as they are known."""
    root, image_id = _origin(builder)
    image = builder.catalog.get(IMAGE, image_id) if image_id else None
    return image_id, image.name if image else root.image_name if root and root.image_id == image_id else None


def compare_image(pair: Pair, request: Ref) -> ServerBuilder:
    """Compare the image that the task asks for with the one that the server was made from."""
    builder = ServerBuilder(pair)
    server, argument = builder.server, builder.argument("image")
    recorded = server.record.get("image")
    root, image_id = _origin(builder)
    shown_id = None if root is None or _shows_an_ancestor(builder, root) else root.image_id
    if root and root.snapshot_id and shown_id is None and any(dict(builder.catalog.ask(REBUILDS, server.id)).values()):
        builder.unverified.append(argument)
        builder.warn(
            "another tool has rebuilt it, so its root volume may no longer hold the image that it was made from"
        )
    is_recalled = image_id is None and server.has_recorded("image", ("image", request.value))
    if request.by == "id" and (is_recalled or request.value in (image_id, shown_id)):
        return builder
    has_stayed = image_id is None or server.has_recorded("image", ("image", image_id))
    if recorded and has_stayed and server.has_recorded("image", _as_requested(request)):
        builder.unverified += [argument] if recorded.assumed else []
        return builder

    is_recorded = bool(recorded and recorded.digests)
    name = current_image(builder)[1]
    if matches_image(request, image_id, name) or (
        root and not is_recorded and matches_image(request, None, root.image_name)
    ):
        builder.note("image", image_facts(request, image_id))
    elif not is_recorded and _cannot_tell(builder, request, root, image_id):
        builder.assume("image", argument, image_facts(request, image_id))
    else:
        change_image(builder, resolve_image(builder, request, argument))
    return builder


def change_image(builder: ServerBuilder, image: Image) -> None:
    """Add the change from the server's image to this one."""
    image_id, name = current_image(builder)
    before, after = name or image_id, image.name or image.id
    if before == after:
        before, after = f"{name} ({image_id})", str(image)
    builder.new_image = image
    builder.differs("image", before, after, wanted=image.id)


def _cannot_tell(builder: ServerBuilder, request: Ref, root: Volume | None, image_id: str | None) -> bool:
    """Return whether the request may have meant the server's own image when the server was made."""
    if image_id is None or request.is_unknown:
        return image_id is None
    may_be_ancestor = bool(  # The image that stood for the root's snapshot may be gone.
        root and root.snapshot_id and image_id == root.image_id and not snapshot_images(builder.catalog, root, request)
    )
    if request.by == "id":
        return may_be_ancestor and builder.catalog.get(IMAGE, request.value) is None
    own = builder.catalog.get(IMAGE, image_id)
    if own is None:
        return True
    newest = _newest_of_family(builder, request) if request.by == "family" else None
    same_name = [newest] if newest else builder.catalog.search(IMAGE, name=request.value)
    may_have_had_the_name = may_be_ancestor or own.updated > timestamp(builder.server.created)
    return may_have_had_the_name and all(builder.server.predates(image.created) for image in same_name)


def check_repeated_image(builder: ServerBuilder, request: Ref) -> None:
    """Mark the top-level image as unverified if it is not the server's. The root's own entry decides the image."""
    if not matches_image(request, *current_image(builder)):
        builder.unverified.append(builder.argument("repeated_image"))
