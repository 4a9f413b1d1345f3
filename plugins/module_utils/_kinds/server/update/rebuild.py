"""Turn the changes that need a rebuild into one request. It is never sent above 2.92, which wipes root volumes."""

from __future__ import annotations

from dataclasses import replace

from ...._core.plan import Action
from ...._json import Json
from ...._versions import LAST_WITH_PERSONALITY, REBUILDS_USER_DATA
from ...key_pair.model import KEY_PAIR
from ...lookups import IMAGE, Image
from ..fields import FIELDS, plain_body
from ..flavor import make_room_for
from ..image import change_image, check_image_fits, image_facts, resolve_image
from ..protection import refuse_if_protected
from .builder import ServerBuilder
from .hidden import facts_of, withdraw_assumption
from .steps import Rebuild


def obstacle_to_rebuild(builder: ServerBuilder) -> str | None:
    """Return why the server cannot be rebuilt, or None if it can."""
    if not builder.server.image_id:
        return "a server that boots from a volume cannot be rebuilt"
    if builder.wanted.personality and builder.changed("user_data"):
        return "no version of Nova rebuilds with both personality and user data"
    return None


def refuse_losses(builder: ServerBuilder, action: Action) -> None:
    """Refuse an action that would lose a value which the task omits and only the record knows of."""
    for field in FIELDS.values():
        if action in field.lost_by and builder.wanted.value(field.name) is None and builder.shown_record(field.name):
            builder.refuse(f"a {action} would lose the server's {field.name}, which the task omits: add it to the task")


def plan_rebuild(builder: ServerBuilder) -> Rebuild:
    """Check a rebuild, note what it will make true, and return its step."""
    wanted, server = builder.wanted, builder.server
    builder.rebuilds = True
    refuse_if_protected(builder, server, "rebuild", wanted)
    refuse_losses(builder, "rebuild")
    image = _image(builder)
    make_room_for(builder, image)
    check_image_fits(builder, image, builder.future.flavor, builder.future.flavor.disk)
    builder.becomes(image_id=image.id)

    changed = {
        name: value
        for name, value in wanted.plain.items()
        if FIELDS[name].action == "rebuild" and builder.changed(name)
    }
    request: Json = {"imageRef": image.id, **plain_body(changed)}
    if key_pair := _key_pair_to_install(builder):
        request["key_name"] = key_pair
    if server.state == "error":  # It takes no metadata request, and its metadata may be why it failed.
        request["metadata"] = dict(builder.future.metadata)
    # A rebuild erases the password and the personality, so those are sent even if their changes are ignored.
    if wanted.admin_pass:
        request["adminPass"] = wanted.admin_pass.sent
        _will_record(builder, "admin_pass", [wanted.admin_pass])
    if wanted.personality is not None:
        request |= {"personality": wanted.personality.sent} if wanted.personality else {}
        _will_record(builder, "personality", facts_of(wanted.personality))
    if wanted.user_data is not None and builder.manages("user_data") and not wanted.personality:
        request["user_data"] = wanted.user_data.sent or None
        _will_record(builder, "user_data", facts_of(wanted.user_data))
    if builder.manages("rebuild_trigger"):
        _will_record(builder, "rebuild_trigger", [wanted.rebuild_trigger])
    return Rebuild(request, LAST_WITH_PERSONALITY if wanted.personality else REBUILDS_USER_DATA)


def _will_record(builder: ServerBuilder, subject: str, facts: list[object]) -> None:
    builder.pending_entries[subject] = builder.entry(subject, facts)
    builder.entries.pop(subject, None)
    builder.optional_entries.pop(subject, None)
    withdraw_assumption(builder, builder.argument(subject))


def _key_pair_to_install(builder: ServerBuilder) -> str | None:
    """Return the server's key pair if the rebuild is to install its present public key, or None.

    Nova keeps its copy of the public key unless it is given a name, which it looks up among the caller's keys.
    """
    name: str | None = builder.server.plain["key_pair"]
    if not name or builder.changed("key_pair"):
        return None
    if "key_pair" in builder.wanted.ignored:
        reason = "key_pair is in ignore_changes"
    elif builder.server.user_id != builder.catalog.user_id:
        reason = f"another user made the server, and only that user can install the key that {name} has now"
        builder.warn(f"the rebuild keeps the old public key, since {reason}. To install one of yours, change key_pair")
    elif builder.catalog.search(KEY_PAIR, name=name):
        _add_detail(builder, f"the public key that the key pair {name} has now is installed")
        return name
    else:
        reason = f"the key pair {name} no longer exists"
        way_out = "make it again, name another in key_pair, or add key_pair to ignore_changes to keep the old key"
        if builder.manages("key_pair"):
            builder.note_missing("key_pair", f"key_pair: {reason}, so a rebuild cannot install it: {way_out}")
            return name
        builder.warn(f"the rebuild keeps the old public key, although {reason}: {way_out}")
    _add_detail(builder, f"the old public key is kept: {reason}")
    return None


def _add_detail(builder: ServerBuilder, detail: str) -> None:
    index, cause = next((index, each) for index, each in enumerate(builder.changes) if each.action == "rebuild")
    builder.changes[index] = replace(cause, details=(*cause.details, detail))


def _image(builder: ServerBuilder) -> Image:
    """Return the image to rebuild from.

    That is the server's own, unless the task names another, rebuild_trigger has changed, or it is no longer active.
    """
    request, own_id = builder.wanted.image, builder.server.image_id or ""
    image = builder.new_image
    if image is None:
        own = builder.catalog.get(IMAGE, own_id)
        looks_afresh = builder.changed("rebuild_trigger") and builder.manages("image")
        if own and own.status == "active" and not looks_afresh:
            return own
        if request is None:
            builder.refuse(f"a rebuild needs an image, and the server's own ({own_id}) is gone: name one")
            return Image(own_id, "")
        image = resolve_image(builder, request, builder.argument("image"))
        if image.id != own_id:
            change_image(builder, image)
    _will_record(builder, "image", image_facts(request, image.id))
    return image
