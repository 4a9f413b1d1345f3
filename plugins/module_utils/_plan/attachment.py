"""Plan the attachment of one volume to one server."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .._arguments.values import is_uuid
from .._fields import KNOWN_AFTER_APPLY
from .._state.catalog import SERVER, VOLUME, Catalog
from .._state.disks import as_booted, root_volume_id
from .._state.origin import SUCCESSOR, Origin, places_in, with_origins
from .._state.resources import Attachment, Json, Named, Volume, id_of
from .._state.server import SHELVED, Server
from .._state.wanted import Ref, WantedAttachment
from .._versions import EDITS_FLAG, SETS_FLAG_ON_ATTACH, SHOWS_DEVICE_TAGS
from .change import Change, Plan, change
from .draft import Draft
from .new_disk import check_attachable, check_available, other_holders
from .protection import refuse_if_locked_by_others, restore_lock, with_lock_steps
from .reservations import stale_reservations
from .steps import Attach, Detach, FlagVolume, Step


@dataclass(frozen=True)
class Ends:
    """The two ends of an attachment, and what joins them, as far as they exist."""

    server: Server | None
    volume: Volume | None
    attachment: Attachment | None


def _draft(catalog: Catalog, wanted: WantedAttachment) -> Draft:
    name = f"{wanted.server}/{wanted.volume}"
    return Draft(catalog, "attachment", name, name)


def find_ends(draft: Draft, wanted: WantedAttachment) -> Ends:
    server = draft.find_optional(SERVER, wanted.server)
    if wanted.asks_cinder:
        volume = draft.find_optional(VOLUME, wanted.volume)
    elif is_uuid(wanted.volume.value):
        volume = Volume(wanted.volume.value, "")
    else:
        volume = None
        if not wanted.volume.is_unknown:
            draft.refuse("vendor_options.ignore_volume_confirmation leaves Cinder alone, so volume_id must be an id")
    if server and volume and volume.id in server.volumes:
        return Ends(server, volume, draft.catalog.attachments(server.id).get(volume.id))
    return Ends(server, volume, None)


def is_in_flux(catalog: Catalog, wanted: WantedAttachment) -> bool:
    """Whether someone, perhaps a run that died, is still at work on it."""
    ends = find_ends(_draft(catalog, wanted), wanted)
    server, volume = ends.server, ends.volume
    if server is None or volume is None:
        return False
    if ends.attachment is None:
        return wanted.present and (server.is_busy or volume.status in ("creating", "downloading", "extending"))
    is_complete = server.id in volume.devices or server.state in SHELVED or not wanted.asks_cinder
    is_under_way = volume.status in ("reserved", "attaching") or (volume.multiattach and volume.status == "in-use")
    return volume.status == "detaching" or (not is_complete and is_under_way) or (server.is_busy and not wanted.present)


def plan_attachment(catalog: Catalog, wanted: WantedAttachment) -> Plan:
    draft = _draft(catalog, wanted)
    ends = find_ends(draft, wanted)
    server, volume, attachment = ends.server, ends.volume, ends.attachment
    server_name, volume_name = _name(wanted.server, server), _name(wanted.volume, volume)
    draft.name = f"{server_name}/{volume_name}"
    ids = {"instance_id": _id("server", wanted.server, server), "volume_id": _id("volume", wanted.volume, volume)}
    draft.resource_id = "/".join(ids.values())
    outcome = None
    if not wanted.present:
        draft.unverified += ["state"] if wanted.server.is_unknown or wanted.volume.is_unknown else []
        if server and volume and attachment:
            _detach(draft, wanted, server, volume)
        elif volume:
            _free_of_reservations(draft, server, volume)
    else:
        if server and volume and attachment:
            flag = _compare(draft, wanted, server, volume, attachment)
        else:
            _attach(draft, wanted, server, volume)
            flag = bool(wanted.delete_on_termination)
        outcome = with_origins(_outcome(catalog, wanted, ends, ids, flag), "attachment", draft.name)
        if server:  # An earlier task may replace it, which this preview cannot see.
            successor = Origin("server", server.name, SUCCESSOR, server.id).placeholder
            draft.follow_ups.append(replace(_attaching(draft, wanted), resource_id=f"{successor}/{ids['volume_id']}"))
    steps = tuple(step for field_name, step in draft.steps)
    if server:
        if server.is_protected:
            restore_lock(draft, server)
        if draft.changes:
            refuse_if_locked_by_others(draft, server)
            steps = with_lock_steps(steps, server, server.is_protected)
    is_plain = any(isinstance(step, (Attach, Detach)) for step in steps)
    return draft.finish(
        steps=steps,
        outcome=outcome,
        server=server,
        review_name=server_name,
        is_proved_by_steps=is_plain,
        optional_wait="state" if is_plain else None,
    )


def _name(ref: Ref, found: Named | None) -> str:
    """The name of one end, also of one that an earlier task has yet to make."""
    origins = [each.origin for each in places_in(0, ref.value) if each.origin.placeholder == ref.value]
    return (found and found.name) or (origins[0].name if origins else ref.value)


def _id(kind: str, ref: Ref, found: Named | None) -> str:
    if found or ref.is_unknown or is_uuid(ref.value):
        return found.id if found else ref.value
    return Origin(kind, ref.value, "id").placeholder


def _attaching(draft: Draft, wanted: WantedAttachment) -> Change:
    covered = {"device": wanted.device, "tag": wanted.tag, "delete_on_termination": wanted.delete_on_termination}
    effect = "attached" + (", and deleted with the server" if wanted.delete_on_termination else "")
    return change("attachment", None, draft.name, "create", covered, effect=effect)


def _attach(draft: Draft, wanted: WantedAttachment, server: Server | None, volume: Volume | None) -> None:
    clearing: tuple[Step, ...] = ()
    if server is None:
        draft.missing[f"instance_id: there is no server {wanted.server}"] = "instance_id"
    if volume is None:
        draft.missing[f"volume_id: there is no volume {wanted.volume}"] = "volume_id"
    elif server:
        clearing = check_available(draft, volume, [server.id])
    elif other_holders(draft, volume, []):  # It may be the server that an earlier task replaces.
        draft.unverified.append("volume_id")
    if wanted.delete_on_termination:
        draft.require("nova", SETS_FLAG_ON_ATTACH, "delete_on_termination")
    flag = bool(wanted.delete_on_termination)
    step = Attach(id_of(volume), "", wanted.device, wanted.tag, flag, wanted.asks_cinder)
    if server and volume:
        _check_state(draft, server, step)
        check_attachable(draft, volume, wanted.tag, server.state == "shelved_offloaded")
    draft.add(_attaching(draft, wanted), *clearing, step)


def _compare(draft: Draft, wanted: WantedAttachment, server: Server, volume: Volume, attachment: Attachment) -> bool:
    """Returns delete_on_termination as it will be."""
    if wanted.asks_cinder and server.id not in volume.devices and server.state not in SHELVED:
        draft.refuse(f"Nova lists the attachment, but Cinder does not: the volume is {volume.status}")
    if wanted.tag and not draft.supports("nova", SHOWS_DEVICE_TAGS):
        draft.unverified.append("tag")
    elif wanted.tag not in (None, attachment.tag):
        cost = {"effect": "only a detach could change it", "consent": None, "erases": False}
        draft.add(change("tag", attachment.tag, wanted.tag, "replace", wanted.tag, **cost))
        draft.refuse(
            f"tag would change from {attachment.tag} to {wanted.tag}, which takes a detach: do that in its own task"
        )
    flag = wanted.delete_on_termination
    if flag is None or flag == server.volumes[volume.id]:
        return server.volumes[volume.id]
    draft.require("nova", EDITS_FLAG, "changing delete_on_termination")
    draft.add(
        change("delete_on_termination", not flag, flag, "update", flag),
        FlagVolume(server.id, volume.id, flag),
    )
    return flag


def _detach(draft: Draft, wanted: WantedAttachment, server: Server, volume: Volume) -> None:
    if volume.id == root_volume_id(draft.catalog, as_booted(draft.catalog, server) if wanted.asks_cinder else server):
        draft.refuse("it is the server's root volume, which cannot be detached")
    steps: list[Step] = [Detach(volume.id, wanted.asks_cinder)]
    _check_state(draft, server, steps[0])
    if server.state in SHELVED and server.volumes[volume.id]:  # Nova would delete the volume.
        draft.require("nova", EDITS_FLAG, "detaching a volume with delete_on_termination from a shelved server")
        steps.insert(0, FlagVolume(server.id, volume.id, False))
    effect = "detached; the volume and its data stay"
    draft.add(change("attachment", draft.name, None, "delete", None, effect=effect, erases=False), *steps)


def _free_of_reservations(draft: Draft, server: Server | None, volume: Volume) -> None:
    """Nova has no such attachment, but Cinder may."""
    for step in stale_reservations(draft.catalog, volume):
        # A server that is gone has no name any more.
        if step.server_id == server.id if server else draft.catalog.get(SERVER, step.server_id) is None:
            before = f"reservation {step.attachment_id} for the server {step.server_id}"
            effect = "Nova has no such attachment, so it is cleared in Cinder; the volume and its data stay"
            draft.add(
                change("attachment", before, None, "delete", step.attachment_id, effect=effect, erases=False), step
            )
    for server_id in volume.devices:
        if server and server_id == server.id:
            draft.refuse(
                "Cinder shows the volume as connected to the server, and Nova does not. "
                "Only the cloud's operator can mend that"
            )
        elif not server and draft.catalog.get(SERVER, server_id) is None:
            draft.unverified.append("state")
            draft.warn(f"the volume is still held by the server {server_id}, which is deleted or soft-deleted")


def _check_state(draft: Draft, server: Server, step: Step) -> None:
    if server.state not in (step.states or ()):
        fault = f" ({server.fault})" if server.fault else ""
        draft.refuse(f"the server is {server.status}{fault}, and must be active, shutoff, paused or shelved")


def _outcome(catalog: Catalog, wanted: WantedAttachment, ends: Ends, ids: dict[str, str], flag: bool) -> Json:
    return {
        "id": "/".join(ids.values()),
        **ids,
        "device": ends.attachment.device if ends.attachment else KNOWN_AFTER_APPLY,
        "tag": (ends.attachment and ends.attachment.tag) or wanted.tag,
        "multiattach": ends.volume.multiattach if ends.volume and wanted.asks_cinder else None,
        "delete_on_termination": flag,
        "region": catalog.region,
    }
