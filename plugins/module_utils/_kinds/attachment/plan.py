"""Plan the attachment of one volume to one server."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..._arguments.common import ALLOW_STOPPING
from ..._arguments.values import is_uuid
from ..._core.builder import PlanBuilder
from ..._core.catalog import Catalog
from ..._core.plan import Change, Plan, Step, change
from ..._core.resource import Named, Ref, id_of
from ..._json import Json
from ..._unknown import KNOWN_AFTER_APPLY, SUCCESSOR, Origin, places_in, with_origins
from ..._versions import EDITS_FLAG, SETS_FLAG_ON_ATTACH, SHOWS_DEVICE_TAGS
from ..server.disks.match import as_booted, root_volume_id
from ..server.disks.new_disk import check_attachable, check_available, other_holders
from ..server.model import SHELVED, Attachment, Server
from ..server.protection import refuse_if_locked_by_others, restore_lock, with_lock_steps
from ..server.read import ATTACHMENTS, SERVER
from ..volume.model import VOLUME, Volume
from ..volume.reservations import stale_reservations
from .arguments import WantedAttachment
from .marks import compare_marks, mark_steps
from .steps import Attach, Detach, FlagVolume


@dataclass(frozen=True)
class Ends:
    """The two ends of an attachment, and what joins them, as far as they exist."""

    server: Server | None
    volume: Volume | None
    attachment: Attachment | None


def _builder(catalog: Catalog, wanted: WantedAttachment) -> PlanBuilder:
    name = f"{wanted.server}/{wanted.volume}"
    return PlanBuilder(catalog, "attachment", name, name)


def find_ends(builder: PlanBuilder, wanted: WantedAttachment) -> Ends:
    """Look up the server, the volume and Nova's attachment between them."""
    server = builder.find_optional(SERVER, wanted.server)
    if wanted.asks_cinder:
        volume = builder.find_optional(VOLUME, wanted.volume)
    elif is_uuid(wanted.volume.value):
        volume = Volume(wanted.volume.value, "")
    else:
        volume = None
        if not wanted.volume.is_unknown:
            builder.refuse("vendor_options.ignore_volume_confirmation leaves Cinder alone, so volume_id must be an id")
    if server and volume and volume.id in server.volumes:
        # Nova would need a request for each of a deployment's servers, and only adds the tag.
        if wanted.owner and server.id in volume.devices and not (wanted.tag or server.is_planned or volume.is_planned):
            return Ends(server, volume, Attachment(volume.id, volume.devices[server.id]))
        return Ends(server, volume, builder.catalog.ask(ATTACHMENTS, server.id).get(volume.id))
    return Ends(server, volume, None)


def is_busy(catalog: Catalog, wanted: WantedAttachment) -> bool:
    """Return whether work on the server or the volume, perhaps of a run that died, must end before planning."""
    ends = find_ends(_builder(catalog, wanted), wanted)
    server, volume = ends.server, ends.volume
    if server is None or volume is None:
        return False
    if ends.attachment is None:
        return wanted.present and (server.is_busy or volume.status in ("creating", "downloading", "extending"))
    is_complete = server.id in volume.devices or server.state in SHELVED or not wanted.asks_cinder
    is_under_way = volume.status in ("reserved", "attaching") or (volume.multiattach and volume.status == "in-use")
    return volume.status == "detaching" or (not is_complete and is_under_way) or (server.is_busy and not wanted.present)


def plan_attachment(catalog: Catalog, wanted: WantedAttachment) -> Plan:
    builder = _builder(catalog, wanted)
    ends = find_ends(builder, wanted)
    server, volume, attachment = ends.server, ends.volume, ends.attachment
    server_name, volume_name = _name(wanted.server, server), _name(wanted.volume, volume)
    builder.name = f"{server_name}/{volume_name}"
    ids = {"instance_id": _id("server", wanted.server, server), "volume_id": _id("volume", wanted.volume, volume)}
    builder.resource_id = "/".join(ids.values())
    outcome = None
    if not wanted.present:
        builder.unverified += ["state"] if wanted.server.is_unknown or wanted.volume.is_unknown else []
        if server and volume and attachment:
            _detach(builder, wanted, server, volume)
        elif volume:
            _free_of_reservations(builder, server, volume)
    else:
        if server and volume and attachment:
            flag = _compare(builder, wanted, server, volume, attachment)
            if wanted.owner:
                compare_marks(builder, wanted.owner, server, volume)
        else:
            _attach(builder, wanted, server, volume)
            flag = bool(wanted.delete_on_termination)
        outcome = with_origins(_outcome(catalog, wanted, ends, ids, flag), "attachment", builder.name)
        if server and not server.is_planned:  # An earlier task may replace it in a preview that this one cannot see.
            successor = Origin("server", server.name, SUCCESSOR, server.id).placeholder
            builder.follow_ups.append(
                replace(_attaching(builder, wanted), resource_id=f"{successor}/{ids['volume_id']}")
            )
    steps = tuple(step for field_name, step in builder.steps)
    if server:
        if server.is_protected:
            restore_lock(builder, server)
        if builder.changes:
            refuse_if_locked_by_others(builder, server)
            steps = with_lock_steps(steps, server, server.is_protected)
    is_plain = any(isinstance(step, (Attach, Detach)) for step in steps)
    return builder.finish(
        steps=steps,
        outcome=outcome,
        before=server,
        review_name=server_name,
        is_proved_by_steps=is_plain,
        optional_wait="state" if is_plain else None,
    )


def _name(ref: Ref, found: Named | None) -> str:
    """Return the name of the server or the volume, also of one that an earlier task has yet to make."""
    origins = [each.origin for each in places_in(0, ref.value) if each.origin.placeholder == ref.value]
    return (found and found.name) or (origins[0].name if origins else ref.value)


def _id(kind: str, ref: Ref, found: Named | None) -> str:
    if found or ref.is_unknown or is_uuid(ref.value):
        return found.id if found else ref.value
    return Origin(kind, ref.value, "id").placeholder


def _attaching(builder: PlanBuilder, wanted: WantedAttachment) -> Change:
    covered = {"device": wanted.device, "tag": wanted.tag, "delete_on_termination": wanted.delete_on_termination}
    effect = "attached" + (", and deleted with the server" if wanted.delete_on_termination else "")
    return change("attachment", None, builder.name, "create", covered, effect=effect)


def _attach(builder: PlanBuilder, wanted: WantedAttachment, server: Server | None, volume: Volume | None) -> None:
    clearing: tuple[Step, ...] = ()
    if server is None:
        builder.note_missing(
            "instance_id", f"instance_id: there is no server {wanted.server}", wanted.server.is_unknown
        )
    if volume is None:
        builder.note_missing("volume_id", f"volume_id: there is no volume {wanted.volume}", wanted.volume.is_unknown)
    elif server:
        clearing = check_available(builder, volume, [server.id])
    elif other_holders(builder, volume, []):  # It may be the server that another collection makes.
        builder.unverified.append("volume_id")
    if wanted.delete_on_termination:
        builder.require("nova", SETS_FLAG_ON_ATTACH, "delete_on_termination")
    flag = bool(wanted.delete_on_termination)
    step = Attach(id_of(volume), "", wanted.device, wanted.tag, flag, wanted.asks_cinder)
    if server and volume:
        _check_state(builder, server, step)
        check_attachable(builder, volume, wanted.tag, server.state == "shelved_offloaded")
        clearing += tuple(mark_steps(wanted.owner, server, volume)) if wanted.owner else ()
    builder.add(_attaching(builder, wanted), *clearing, step)


def _compare(
    builder: PlanBuilder, wanted: WantedAttachment, server: Server, volume: Volume, attachment: Attachment
) -> bool:
    """Add the differences of an attachment that exists. Return delete_on_termination as it will be."""
    if wanted.asks_cinder and server.id not in volume.devices and server.state not in SHELVED:
        builder.refuse(f"Nova lists the attachment, but Cinder does not: the volume is {volume.status}")
    if wanted.tag and not builder.supports("nova", SHOWS_DEVICE_TAGS):
        builder.unverified.append("tag")
    elif wanted.tag not in (None, attachment.tag):
        cost = {"effect": "only a detach could change it", "consent": None, "erases": False}
        builder.add(change("tag", attachment.tag, wanted.tag, "replace", wanted.tag, **cost))
        builder.refuse(
            f"tag would change from {attachment.tag} to {wanted.tag}, which takes a detach: do that in its own task"
        )
    flag = wanted.delete_on_termination
    if flag is None or flag == server.volumes[volume.id]:
        return server.volumes[volume.id]
    builder.require("nova", EDITS_FLAG, "changing delete_on_termination")
    builder.add(
        change("delete_on_termination", not flag, flag, "update", flag),
        FlagVolume(server.id, volume.id, flag),
    )
    return flag


def _detach(builder: PlanBuilder, wanted: WantedAttachment, server: Server, volume: Volume) -> None:
    if volume.id == root_volume_id(
        builder.catalog, as_booted(builder.catalog, server) if wanted.asks_cinder else server
    ):
        builder.refuse("it is the server's root volume, which cannot be detached")
    steps: list[Step] = [Detach(volume.id, wanted.asks_cinder)]
    _check_state(builder, server, steps[0])
    if server.state in SHELVED and server.volumes[volume.id]:  # Nova would delete the volume.
        builder.require("nova", EDITS_FLAG, "detaching a volume with delete_on_termination from a shelved server")
        steps.insert(0, FlagVolume(server.id, volume.id, False))
    effect = "detached; the volume and its data stay"
    consent = ALLOW_STOPPING if wanted.owner and server.is_running else None  # No task has asked for this one.
    builder.add(
        change("attachment", builder.name, None, "delete", None, effect=effect, erases=False, consent=consent), *steps
    )


def _free_of_reservations(builder: PlanBuilder, server: Server | None, volume: Volume) -> None:
    """Plan to clear Cinder's stale reservations, and report a connection that only Cinder shows."""
    for step in stale_reservations(builder.catalog, volume):
        # A server that is gone has no name any more.
        if step.server_id == server.id if server else builder.catalog.get(SERVER, step.server_id) is None:
            before = f"reservation {step.attachment_id} for the server {step.server_id}"
            effect = "Nova has no such attachment, so it is cleared in Cinder; the volume and its data stay"
            builder.add(
                change("attachment", before, None, "delete", step.attachment_id, effect=effect, erases=False), step
            )
    for server_id in volume.devices:
        if server and server_id == server.id:
            builder.refuse(
                "Cinder shows the volume as connected to the server, and Nova does not. "
                "Only the cloud's operator can mend that"
            )
        elif not server and builder.catalog.get(SERVER, server_id) is None:
            builder.unverified.append("state")
            builder.warn(f"the volume is still held by the server {server_id}, which is deleted or soft-deleted")


def _check_state(builder: PlanBuilder, server: Server, step: Step) -> None:
    if server.state not in (step.states or ()):
        fault = f" ({server.fault})" if server.fault else ""
        builder.refuse(f"the server is {server.status}{fault}, and must be active, shutoff, paused or shelved")


def _outcome(catalog: Catalog, wanted: WantedAttachment, ends: Ends, ids: dict[str, str], flag: bool) -> Json:
    return {
        "id": "/".join(ids.values()),
        **ids,
        "device": ends.attachment.device if ends.attachment and not ends.attachment.is_planned else KNOWN_AFTER_APPLY,
        "tag": (ends.attachment and ends.attachment.tag) or wanted.tag,
        "multiattach": ends.volume.multiattach
        if ends.volume and wanted.asks_cinder and not ends.volume.is_planned
        else None,
        "delete_on_termination": flag,
        "region": catalog.region,
    }
