"""Everything that a new server needs, resolved and checked, and the request that boots it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from .._arguments.server_rules import MAX_TAGS
from .._arguments.values import is_uuid, without_unset
from .._fields import HIDDEN, KNOWN_AFTER_APPLY
from .._state.catalog import KEY_PAIR, NETWORK, SECURITY_GROUP, SERVER_GROUP, ZONE, Kind
from .._state.describe import describe_server, name_of, shown_metadata
from .._state.record import Record
from .._state.resources import Flavor, Image, Json, id_of
from .._state.server import Server, status_of
from .._state.wanted import Nic, Ref, WantedServer
from .._versions import LAST_WITH_PERSONALITY, OLDEST_NOVA, TAKES_HYPERVISOR, Version
from .birth_record import birth_record
from .bookkeeping import tags_do_not_fit
from .boot_disks import BootDisks, design_disks
from .boot_nics import design_nics
from .change import Change, change
from .draft import Draft
from .flavor import boot_needs, resolve_flavor
from .hidden import shown_hints
from .image import check_image_fits, resolve_image
from .new_disk import shown_disk
from .new_nic import shown_nic
from .route import Route
from .spares import fate_of_leftover, removal, removal_step
from .steps import Boot, Step
from .surroundings import Surroundings


@dataclass(frozen=True)
class Blueprint:
    preparations: tuple[Step, ...]
    boot: Boot
    creation: Change
    is_plain: bool  # Whether the boot request does it all.
    future: Server  # With a port for each network entry.
    image: Image | None
    disks: BootDisks
    outcome: Json


def design(
    draft: Draft,
    task: WantedServer,
    whole: WantedServer,
    marks: Record,
    around: Surroundings,
) -> Blueprint:
    """`whole` is the task plus what it carries over from a predecessor. `marks` start its record."""
    flavor, image = _flavor_and_image(draft, whole)
    zone = _zone(draft, whole)
    if whole.key_pair:
        draft.find(KEY_PAIR, Ref(whole.key_pair, "name"), "key_pair")
    hints = whole.scheduler_hints
    group_id = draft.find_id(SERVER_GROUP, hints.group, "scheduler_hints") if hints and hints.group else None
    nics = design_nics(draft, whole, around)
    disks = design_disks(draft, whole, flavor, image, zone, around)

    record = birth_record(draft, task, whole, marks, image, group_id, nics, disks)
    tags = [*(whole.tags or ()), *record.tags()]
    if len(tags) > MAX_TAGS:
        draft.refuse(tags_do_not_fit(len(whole.tags or ()), record))
    boots_image = image is not None and (whole.root is None or whole.root.is_local)
    server = {
        "name": whole.name,
        "description": whole.description,
        "flavorRef": flavor.id,
        "imageRef": image.id if image and boots_image else None,
        "block_device_mapping_v2": disks.mappings,
        "networks": nics.mode,
        "security_groups": [{"name": group} for group in nics.groups_for_nova],
        "key_name": whole.key_pair,
        "availability_zone": whole.availability_zone,
        "hypervisor_hostname": whole.hypervisor_hostname,
        "config_drive": whole.config_drive,
        "metadata": whole.metadata and dict(whole.metadata),
        "tags": tags,
        "user_data": whole.user_data and whole.user_data.sent,
        "personality": whole.personality and whole.personality.sent,
        "adminPass": whole.admin_pass and whole.admin_pass.sent,
    }
    request: Json = {"server": without_unset(server)}
    if hints:
        request["os:scheduler_hints"] = ({"group": group_id} if group_id else {}) | dict(hints.others)

    state = Route(("active",)).towards(whole.power_state).states[-1]
    future = Server(
        KNOWN_AFTER_APPLY,
        whole.name or "",
        project_id=draft.catalog.project_id,
        status=status_of(state),
        state=state,
        description=whole.description or "",
        metadata=whole.metadata or {},
        tags=whole.tags or (),
        record=record,
        locked=record.protected,
        flavor=flavor,
        image_id=image.id if image and boots_image else None,
        key_pair=whole.key_pair,
        zone=zone or KNOWN_AFTER_APPLY,
        config_drive=bool(whole.config_drive),
        volumes=disks.volumes,
        ports=tuple(port for nic, port in nics.plugged),
        created=KNOWN_AFTER_APPLY,
        updated=KNOWN_AFTER_APPLY,
    )
    unused = around.spares.rest
    draft.details += [line for each in unused for line in fate_of_leftover(each)]
    draft.removes += [*map(removal, unused), *(("security_group", draft.key, each) for each in nics.unwanted_groups)]
    covered = {"task": task, "flavor_id": flavor.id, "image_id": id_of(image)}
    # A replace leaves that until the server runs, since its way back does not know the user's other ports.
    baring = [] if marks.replaces else [step for nic in nics.designed for step in nic.baring]
    has_more_to_do = any(nic.step.floating for nic in nics.designed) or nics.unwanted_groups or state != "active"
    return Blueprint(
        # An unused port may hold an address that is needed. Floating IPs are only released once the server runs.
        preparations=(*map(removal_step, around.spares.ports), *disks.preparations, *baring),
        boot=Boot(request, _version(draft, whole, disks), tuple(nic.step for nic in nics.designed)),
        creation=change("instance", None, _shown(draft, whole, flavor, image), "create", covered),
        is_plain=disks.is_plain and not (has_more_to_do or record.protected or record.unfinished or record.replaces),
        future=future,
        image=image,
        disks=disks,
        outcome=describe_server(draft.catalog, future, task, nics.plugged),
    )


def _flavor_and_image(draft: Draft, wanted: WantedServer) -> tuple[Flavor, Image | None]:
    if wanted.flavor is None:
        draft.refuse("a new server needs flavor_name, flavor_id or flavor_min")
        flavor = Flavor(KNOWN_AFTER_APPLY, KNOWN_AFTER_APPLY)
    else:
        argument = wanted.spellings.get("flavor", "flavor")
        flavor = resolve_flavor(draft, wanted.flavor, argument, needs=boot_needs(draft, wanted))
    root = wanted.root
    if wanted.image is None:
        if root is None:
            draft.refuse("a new server needs image_name, image_id, image_family or a root in block_device")
        return flavor, None
    image = resolve_image(draft, wanted.image, wanted.spellings.get("image", "image"))
    check_image_fits(draft, image, flavor, root.size if root and not root.is_local else flavor.disk)
    if wanted.repeated_image:
        argument = wanted.spellings["repeated_image"]
        ids = {resolve_image(draft, wanted.repeated_image, argument).id, image.id}
        if len(ids - {KNOWN_AFTER_APPLY}) > 1:
            draft.refuse(f"{argument} and the root in block_device name different images")
    return flavor, image


def _zone(draft: Draft, wanted: WantedServer) -> str | None:
    zone = (wanted.availability_zone or "").partition(":")[0]
    if zone:
        draft.find(ZONE, Ref(zone, "name"), wanted.spellings.get("availability_zone", "availability_zone"))
    return zone or None


def _version(draft: Draft, wanted: WantedServer, disks: BootDisks) -> Version:
    """The lowest that carries the request, since personality is gone from later ones."""
    needs = dict(disks.needs)
    if wanted.hypervisor_hostname:
        needs["hypervisor_hostname"] = TAKES_HYPERVISOR
    for what, version in needs.items():
        draft.require("nova", version, what)
        if wanted.personality:
            draft.refuse(f"personality excludes {what}, since no version of Nova takes both")
    return LAST_WITH_PERSONALITY if wanted.personality else max([OLDEST_NOVA, *needs.values()])


def _shown(draft: Draft, wanted: WantedServer, flavor: Flavor, image: Image | None) -> Json:
    def named(kind: Kind[Any], ref: Ref) -> Ref:
        return Ref(name_of(draft.catalog, kind, ref.value) or ref.value) if is_uuid(ref.value) else ref

    def with_names(nic: Nic) -> Nic:
        floating = ", ".join(each.name for each in nic.inherited_floating_ips) or nic.floating_ip
        groups = nic.groups and tuple(named(SECURITY_GROUP, ref) for ref in nic.groups)
        return replace(nic, network=nic.network and named(NETWORK, nic.network), groups=groups, floating_ip=floating)

    shown = {
        "flavor": flavor.name,
        "image": image and (image.name or image.id),
        "description": wanted.description,
        "availability_zone": wanted.availability_zone,
        "hypervisor_hostname": wanted.hypervisor_hostname,
        "scheduler_hints": wanted.scheduler_hints and shown_hints(wanted.scheduler_hints),
        "network": [shown_nic(with_names(nic)) for nic in wanted.network or ()],
        "network_mode": wanted.network_mode,
        "security_groups": [named(SECURITY_GROUP, ref).value for ref in wanted.security_groups or ()],
        "block_device": [shown_disk(disk) for disk in wanted.block_device or ()],
        "key_pair": wanted.key_pair,
        "admin_pass": wanted.admin_pass and HIDDEN,
        "user_data": wanted.user_data and HIDDEN,
        "personality": wanted.personality and [file["path"] for file in wanted.personality.sent],
        "config_drive": wanted.config_drive,
        "metadata": shown_metadata(wanted.metadata or {}),
        "tags": list(wanted.tags or ()),
        "power_state": wanted.power_state,
        "deletion_protection": wanted.deletion_protection,
    }
    return without_unset(shown)
