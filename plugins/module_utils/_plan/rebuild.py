"""Turn the changes that need a rebuild into one request. It is never sent above 2.92, which wipes root volumes."""

from __future__ import annotations

from .._fields import FIELDS, Action
from .._state.catalog import IMAGE
from .._state.resources import Image, Json
from .._versions import LAST_WITH_PERSONALITY, REBUILDS_USER_DATA
from .hidden import facts_of
from .image import change_image, check_image_fits, image_facts, resolve_image
from .protection import refuse_if_protected
from .server_draft import ServerDraft
from .steps import Rebuild


def obstacle_to_rebuild(draft: ServerDraft) -> str | None:
    if not draft.server.image_id:
        return "a server that boots from a volume cannot be rebuilt"
    if draft.wanted.personality and draft.changed("user_data"):
        return "no version of Nova rebuilds with both personality and user data"
    return None


def refuse_losses(draft: ServerDraft, action: Action) -> None:
    """What only the record knows of cannot be carried over."""
    for field in FIELDS.values():
        if action in field.lost_by and getattr(draft.wanted, field.name) is None and draft.shown_record(field.name):
            draft.refuse(f"a {action} would lose the server's {field.name}, which the task omits: add it to the task")


def plan_rebuild(draft: ServerDraft) -> Rebuild:
    wanted, server = draft.wanted, draft.server
    draft.rebuilds = True
    refuse_if_protected(draft, server, "rebuild")
    refuse_losses(draft, "rebuild")
    image = _image(draft)
    check_image_fits(draft, image, draft.future.flavor, draft.future.flavor.disk)
    draft.becomes(image_id=image.id)

    request: Json = {"imageRef": image.id}
    if draft.changed("key_pair"):
        request["key_name"] = wanted.key_pair
    if server.state == "error":  # It takes no metadata request, and its metadata may be why it failed.
        request["metadata"] = dict(draft.future.metadata)
    # A rebuild erases the password and the personality, so those are sent even if their changes are ignored.
    if wanted.admin_pass:
        request["adminPass"] = wanted.admin_pass.sent
        _will_record(draft, "admin_pass", [wanted.admin_pass])
    if wanted.personality is not None:
        request |= {"personality": wanted.personality.sent} if wanted.personality else {}
        _will_record(draft, "personality", facts_of(wanted.personality))
    if wanted.user_data is not None and draft.manages("user_data") and not wanted.personality:
        request["user_data"] = wanted.user_data.sent or None
        _will_record(draft, "user_data", facts_of(wanted.user_data))
    if draft.manages("rebuild_trigger"):
        _will_record(draft, "rebuild_trigger", [wanted.rebuild_trigger])
    return Rebuild(request, LAST_WITH_PERSONALITY if wanted.personality else REBUILDS_USER_DATA)


def _will_record(draft: ServerDraft, subject: str, facts: list[object]) -> None:
    draft.pending_entries[subject] = draft.entry(subject, facts)
    draft.entries.pop(subject, None)
    draft.optional_entries.pop(subject, None)
    argument = draft.argument(subject)
    draft.assumptions.pop(argument, None)
    draft.unverified = [each for each in draft.unverified if each != argument]


def _image(draft: ServerDraft) -> Image:
    """The server's own image, unless the task asks for another, or for a fresh look, or that one is gone."""
    request, own_id = draft.wanted.image, draft.server.image_id or ""
    image = draft.new_image
    if image is None:
        own = draft.catalog.get(IMAGE, own_id)
        looks_afresh = draft.changed("rebuild_trigger") and draft.manages("image")
        if own and own.status == "active" and not looks_afresh:
            return own
        if request is None:
            draft.refuse(f"a rebuild needs an image, and the server's own ({own_id}) is gone: name one")
            return Image(own_id, "")
        image = resolve_image(draft, request, draft.argument("image"))
        if image.id != own_id:
            change_image(draft, image)
    _will_record(draft, "image", image_facts(request, image.id))
    return image
