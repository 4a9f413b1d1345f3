"""Turn the changes that need a rebuild into one request. It is never sent above 2.92, which wipes root volumes."""

from __future__ import annotations

from dataclasses import replace

from .._fields import FIELDS, Action
from .._state.catalog import IMAGE, KEY_PAIR
from .._state.resources import Image, Json
from .._versions import LAST_WITH_PERSONALITY, REBUILDS_USER_DATA
from .flavor import make_room_for
from .hidden import facts_of, withdraw_assumption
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
    refuse_if_protected(draft, server, "rebuild", wanted)
    refuse_losses(draft, "rebuild")
    image = _image(draft)
    make_room_for(draft, image)
    check_image_fits(draft, image, draft.future.flavor, draft.future.flavor.disk)
    draft.becomes(image_id=image.id)

    request: Json = {"imageRef": image.id}
    if key_pair := _key_pair_to_install(draft):
        request["key_name"] = key_pair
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
    withdraw_assumption(draft, draft.argument(subject))


def _key_pair_to_install(draft: ServerDraft) -> str | None:
    """Nova keeps its copy of the public key unless it is given a name, which it looks up among the caller's keys."""
    name = draft.server.key_pair
    if draft.changed("key_pair"):
        return draft.wanted.key_pair
    if not name:
        return None
    if "key_pair" in draft.wanted.ignored:
        reason = "key_pair is in ignore_changes"
    elif draft.server.user_id != draft.catalog.user_id:
        reason = f"another user made the server, and only that user can install the key that {name} has now"
        draft.warn(f"the rebuild keeps the old public key, since {reason}. To install one of yours, change key_pair")
    elif draft.catalog.search(KEY_PAIR, name=name):
        _add_detail(draft, f"the public key that the key pair {name} has now is installed")
        return name
    else:
        reason = f"the key pair {name} no longer exists"
        way_out = "make it again, name another in key_pair, or add key_pair to ignore_changes to keep the old key"
        if draft.manages("key_pair"):
            draft.missing[f"key_pair: {reason}, so a rebuild cannot install it: {way_out}"] = "key_pair"
            return name
        draft.warn(f"the rebuild keeps the old public key, although {reason}: {way_out}")
    _add_detail(draft, f"the old public key is kept: {reason}")
    return None


def _add_detail(draft: ServerDraft, detail: str) -> None:
    index, cause = next((index, each) for index, each in enumerate(draft.changes) if each.action == "rebuild")
    draft.changes[index] = replace(cause, details=(*cause.details, detail))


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
