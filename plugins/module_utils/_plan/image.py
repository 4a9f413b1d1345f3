"""Resolve an image, and tell whether a server has it. Catalogues move, and that is not drift."""

from __future__ import annotations

import re

from .._fields import KNOWN_AFTER_APPLY
from .._state.catalog import IMAGE
from .._state.disks import root_volume, snapshot_images
from .._state.resources import Flavor, Image, Volume, moment
from .._state.wanted import Ref
from .draft import Draft
from .server_draft import ServerDraft

_VERSION_OR_DATE = r"(?:[-_. ]v?[0-9]+(?:[-_.:T ][0-9]+)*Z?)?"


def answers_to(request: Ref, image_id: str | None, name: str | None) -> bool:
    if request.by == "family":
        return re.fullmatch(re.escape(request.value) + _VERSION_OR_DATE, name or "") is not None
    return request.names(image_id, name)


def image_facts(request: Ref | None, image_id: str | None) -> list[object]:
    return [_as_requested(request), ("image", image_id)] if request else []


def _as_requested(request: Ref) -> object:
    return "request", request.by, request.value


def _newest_of_family(draft: Draft, family: Ref) -> Image | None:
    members = [image for image in draft.catalog.search(IMAGE, status="active") if answers_to(family, None, image.name)]
    return max(
        members,
        key=lambda image: (
            image.created,
            [int(number) for number in re.findall("[0-9]+", image.name)],
            image.id,
        ),
        default=None,
    )


def resolve_image(draft: Draft, request: Ref, argument: str) -> Image:
    """An image to boot from. After a problem, a stand-in that lets planning go on."""
    if request.by == "family" and not request.is_unknown:
        image = _newest_of_family(draft, request)
        if image is None:
            draft.refuse(f"{argument}: no active image is named {request}, alone or with a version or date")
    else:
        image = draft.find(IMAGE, request, argument)
    if image and image.status != "active":
        draft.refuse(f"{argument}: the image {image} is {image.status}, not active")
    return image or Image(KNOWN_AFTER_APPLY, request.value)


def check_image_fits(draft: Draft, image: Image, flavor: Flavor, root_size: int | None) -> None:
    if flavor.id == KNOWN_AFTER_APPLY:
        return
    if image.min_ram > flavor.ram:
        draft.refuse(f"the image {image.name} needs {image.min_ram} MB of RAM, and {flavor.name} has {flavor.ram}")
    if root_size and image.min_disk > root_size:
        draft.refuse(f"the image {image.name} needs a disk of {image.min_disk} GB, and the root has {root_size}")


def _origin(draft: ServerDraft) -> tuple[Volume | None, str | None]:
    """The server's root volume, if it has one, and the id of the image that its root was made from."""
    server, request = draft.server, draft.wanted.image
    root = root_volume(draft.catalog, server)
    if root is None or server.nominal_image_id:
        return root, server.nominal_image_id or server.image_id
    images = snapshot_images(draft.catalog, root, request)
    asked = [each for each in images if request and answers_to(request, each.id, each.name)]
    if asked or _shows_an_ancestor(draft, root):
        return root, next((each.id for each in asked or images), None)
    return root, root.image_id


def _shows_an_ancestor(draft: ServerDraft, root: Volume | None) -> bool:
    """A root that an image's snapshot became shows not that image, but the one that the snapshot's volume came from."""
    if root is None or not root.snapshot_id or not draft.shown_record("image"):
        return False
    return not draft.server.recalls("image", ("image", root.image_id))


def current_image(draft: ServerDraft) -> tuple[str | None, str | None]:
    """The id and the present name of what the server was made from, as far as they are known."""
    root, image_id = _origin(draft)
    image = draft.catalog.get(IMAGE, image_id) if image_id else None
    return image_id, image.name if image else root.image_name if root and root.image_id == image_id else None


def compare_image(draft: ServerDraft, request: Ref) -> None:
    server, argument = draft.server, draft.argument("image")
    recorded = server.record.get("image")
    root, image_id = _origin(draft)
    shown_id = None if root is None or _shows_an_ancestor(draft, root) else root.image_id
    if root and root.snapshot_id and shown_id is None and any(dict(draft.catalog.rebuilds(server.id)).values()):
        draft.unverified.append(argument)
        draft.warn("another tool has rebuilt it, so its root volume may no longer hold the image that it was made from")
    is_recalled = image_id is None and server.recalls("image", ("image", request.value))
    if request.by == "id" and (is_recalled or request.value in (image_id, shown_id)):
        return
    has_stayed = image_id is None or server.recalls("image", ("image", image_id))
    if recorded and has_stayed and server.recalls("image", _as_requested(request)):
        draft.unverified += [argument] if recorded.assumed else []
        return

    is_recorded = bool(recorded and recorded.digests)
    name = current_image(draft)[1]
    if answers_to(request, image_id, name) or (root and not is_recorded and answers_to(request, None, root.image_name)):
        draft.note("image", image_facts(request, image_id))
    elif not is_recorded and _cannot_tell(draft, request, root, image_id):
        draft.assume("image", argument, image_facts(request, image_id))
    else:
        change_image(draft, resolve_image(draft, request, argument))


def change_image(draft: ServerDraft, image: Image) -> None:
    image_id, name = current_image(draft)
    before, after = name or image_id, image.name or image.id
    if before == after:
        before, after = f"{name} ({image_id})", str(image)
    draft.new_image = image
    draft.differs("image", before, after, wanted=image.id)


def _cannot_tell(draft: ServerDraft, request: Ref, root: Volume | None, image_id: str | None) -> bool:
    """Whether the request may have meant the server's own image when the server was made."""
    if image_id is None or request.is_unknown:
        return image_id is None
    may_be_ancestor = bool(  # The image that stood for the root's snapshot may be gone.
        root and root.snapshot_id and image_id == root.image_id and not snapshot_images(draft.catalog, root, request)
    )
    if request.by == "id":
        return may_be_ancestor and draft.catalog.get(IMAGE, request.value) is None
    own = draft.catalog.get(IMAGE, image_id)
    if own is None:
        return True
    newest = _newest_of_family(draft, request) if request.by == "family" else None
    namesakes = [newest] if newest else draft.catalog.search(IMAGE, name=request.value)
    may_have_had_the_name = may_be_ancestor or own.updated > moment(draft.server.created)
    return may_have_had_the_name and all(draft.server.predates(image.created) for image in namesakes)


def check_repeated_image(draft: ServerDraft, request: Ref) -> None:
    """The root's own entry decides, so a top-level image that cannot be confirmed is only reported."""
    if not answers_to(request, *current_image(draft)):
        draft.unverified.append(draft.argument("repeated_image"))
