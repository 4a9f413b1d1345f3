"""Everything that a new server needs, resolved and checked, and the request that boots it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from ...._arguments.values import is_uuid
from ...._core.builder import PlanBuilder
from ...._core.catalog import name_of
from ...._core.plan import Change, Step, change
from ...._core.resource import Ref, ResourceType, id_of
from ...._json import Json, without_unset
from ...._unknown import KNOWN_AFTER_APPLY
from ...._versions import LAST_WITH_PERSONALITY, OLDEST_NOVA, TAKES_HYPERVISOR, Version
from ...._wording import HIDDEN
from ...key_pair.model import KEY_PAIR
from ...lookups import ZONE, Flavor, Image
from ...network.model import NETWORK
from ...security_group.model import SECURITY_GROUP
from ...server_group.model import SERVER_GROUP
from ..describe import describe_server, shown_metadata
from ..disks.boot import BootDisks, design_disks
from ..disks.new_disk import shown_disk
from ..fields import plain_body, with_plain
from ..flavor import boot_needs, resolve_flavor
from ..image import check_image_fits, resolve_image
from ..model import Server, status_of
from ..network.boot import design_nics
from ..network.new_nic import shown_nic
from ..network.spares import fate_of_leftover, removal, removal_step
from ..power import PowerPath
from ..record.format import Record
from ..record.initial import initial_record
from ..record.writes import tags_do_not_fit
from ..rules import MAX_TAGS
from ..update.hidden import shown_hints
from ..wanted import Nic, WantedServer, zone_of
from .available import Available
from .steps import Boot


@dataclass(frozen=True)
class NewServer:
    """The steps that make a new server, and the server as it will be."""

    preparations: tuple[Step, ...]
    boot: Boot
    creation: Change
    is_plain: bool  # Whether the boot request does it all.
    future: Server  # With a port for each network entry.
    image: Image | None
    disks: BootDisks
    outcome: Json


def design(
    builder: PlanBuilder,
    task: WantedServer,
    whole: WantedServer,
    marks: Record,
    available: Available,
) -> NewServer:
    """Resolve and check all that a new server needs, and make its boot request.

    `whole` is the task plus what it inherits from the server that it replaces. `marks` start its record.
    """
    flavor, image = _flavor_and_image(builder, whole)
    zone = _zone(builder, whole)
    if key_pair := whole.value("key_pair"):
        builder.find(KEY_PAIR, Ref(key_pair, "name"), "key_pair")
    hints = whole.scheduler_hints
    group_id = builder.find_id(SERVER_GROUP, hints.group, "scheduler_hints") if hints and hints.group else None
    nics = design_nics(builder, whole, available)
    disks = design_disks(builder, whole, flavor, image, zone, available)

    record = initial_record(builder, task, whole, marks, image, group_id, nics, disks)
    tags = [*(whole.tags or ()), *record.tags()]
    if len(tags) > MAX_TAGS:
        builder.refuse(tags_do_not_fit(len(whole.tags or ()), record))
    boots_image = image is not None and (whole.root is None or whole.root.is_local)
    server = {
        "name": whole.name,
        **plain_body(whole.plain),
        "flavorRef": flavor.id,
        "imageRef": image.id if image and boots_image else None,
        "block_device_mapping_v2": disks.mappings,
        "networks": nics.mode,
        "security_groups": [{"name": group} for group in nics.groups_for_nova],
        "availability_zone": whole.availability_zone,
        "hypervisor_hostname": whole.hypervisor_hostname,
        "metadata": whole.metadata and dict(whole.metadata),
        "tags": tags,
        "user_data": whole.user_data and whole.user_data.sent,
        "personality": whole.personality and whole.personality.sent,
        "adminPass": whole.admin_pass and whole.admin_pass.sent,
    }
    request: Json = {"server": without_unset(server)}
    if hints:
        request["os:scheduler_hints"] = ({"group": group_id} if group_id else {}) | dict(hints.others)

    state = PowerPath(("active",)).towards(whole.power_state).states[-1]
    future = Server(
        KNOWN_AFTER_APPLY,
        whole.name or "",
        project_id=builder.catalog.project_id,
        status=status_of(state),
        state=state,
        plain=with_plain(whole.plain, {}),
        metadata=whole.metadata or {},
        tags=whole.tags or (),
        record=record,
        locked=record.protected,
        flavor=flavor,
        image_id=image.id if image and boots_image else None,
        zone=zone or KNOWN_AFTER_APPLY,
        volumes=disks.volumes,
        ports=tuple(port for nic, port in nics.plugged),
        created=KNOWN_AFTER_APPLY,
        updated=KNOWN_AFTER_APPLY,
    )
    unused = available.spares.rest
    builder.details += [line for each in unused for line in fate_of_leftover(each)]
    builder.removes += [
        *map(removal, unused),
        *(("security_group", builder.key, each) for each in nics.unwanted_groups),
    ]
    covered = {
        "task": task,
        "flavor_id": flavor.id,
        "image_id": id_of(image),
        "marks": sorted(task.deployment_marks) or None,
    }
    # A replace leaves that until the server runs, since its way back does not know the user's other ports.
    freeing = [] if marks.replaces else [step for nic in nics.designed for step in nic.freeing]
    has_more_to_do = any(nic.step.floating for nic in nics.designed) or nics.unwanted_groups or state != "active"
    return NewServer(
        # An unused port may hold an address that is needed. Floating IPs are only released once the server runs.
        preparations=(*map(removal_step, available.spares.ports), *disks.preparations, *freeing),
        boot=Boot(request, _version(builder, whole, disks), tuple(nic.step for nic in nics.designed)),
        creation=change("instance", None, _shown(builder, whole, flavor, image), "create", covered),
        is_plain=disks.is_plain and not (has_more_to_do or record.protected or record.unfinished or record.replaces),
        future=future,
        image=image,
        disks=disks,
        outcome=describe_server(builder.catalog, future, task, nics.plugged),
    )


def _flavor_and_image(builder: PlanBuilder, wanted: WantedServer) -> tuple[Flavor, Image | None]:
    if wanted.flavor is None:
        builder.refuse("a new server needs flavor_name, flavor_id or flavor_min")
        flavor = Flavor(KNOWN_AFTER_APPLY, KNOWN_AFTER_APPLY)
    else:
        argument = wanted.spellings.get("flavor", "flavor")
        flavor = resolve_flavor(builder, wanted.flavor, argument, needs=boot_needs(builder, wanted))
    root = wanted.root
    if wanted.image is None:
        if root is None:
            builder.refuse("a new server needs image_name, image_id, image_family or a root in block_device")
        return flavor, None
    image = resolve_image(builder, wanted.image, wanted.spellings.get("image", "image"))
    check_image_fits(builder, image, flavor, root.size if root and not root.is_local else flavor.disk)
    if wanted.repeated_image:
        argument = wanted.spellings["repeated_image"]
        ids = {resolve_image(builder, wanted.repeated_image, argument).id, image.id}
        if len(ids - {KNOWN_AFTER_APPLY}) > 1:
            builder.refuse(f"{argument} and the root in block_device name different images")
    return flavor, image


def _zone(builder: PlanBuilder, wanted: WantedServer) -> str | None:
    zone = zone_of(wanted.availability_zone or "")
    if zone:
        builder.find(ZONE, Ref(zone, "name"), wanted.spellings.get("availability_zone", "availability_zone"))
    return zone or None


def _version(builder: PlanBuilder, wanted: WantedServer, disks: BootDisks) -> Version:
    """Return the lowest microversion that takes the request, since later ones do not take personality."""
    needs = dict(disks.needs)
    if wanted.hypervisor_hostname:
        needs["hypervisor_hostname"] = TAKES_HYPERVISOR
    for what, version in needs.items():
        builder.require("nova", version, what)
        if wanted.personality:
            builder.refuse(f"personality excludes {what}, since no version of Nova takes both")
    return LAST_WITH_PERSONALITY if wanted.personality else max([OLDEST_NOVA, *needs.values()])


def _shown(builder: PlanBuilder, wanted: WantedServer, flavor: Flavor, image: Image | None) -> Json:
    def named(kind: ResourceType[Any], ref: Ref) -> Ref:
        return Ref(name_of(builder.catalog, kind, ref.value) or ref.value) if is_uuid(ref.value) else ref

    def with_names(nic: Nic) -> Nic:
        floating = ", ".join(each.name for each in nic.inherited_floating_ips) or nic.floating_ip
        groups = nic.groups and tuple(named(SECURITY_GROUP, ref) for ref in nic.groups)
        return replace(nic, network=nic.network and named(NETWORK, nic.network), groups=groups, floating_ip=floating)

    shown = {
        "flavor": flavor.name,
        "image": image and (image.name or image.id),
        **wanted.plain,
        "availability_zone": wanted.availability_zone,
        "hypervisor_hostname": wanted.hypervisor_hostname,
        "scheduler_hints": wanted.scheduler_hints and shown_hints(wanted.scheduler_hints),
        "network": [shown_nic(with_names(nic)) for nic in wanted.network or ()],
        "network_mode": wanted.network_mode,
        "security_groups": [named(SECURITY_GROUP, ref).value for ref in wanted.security_groups or ()],
        "block_device": [shown_disk(disk) for disk in wanted.block_device or ()],
        "admin_pass": wanted.admin_pass and HIDDEN,
        "user_data": wanted.user_data and HIDDEN,
        "personality": wanted.personality and [file["path"] for file in wanted.personality.sent],
        "metadata": shown_metadata(wanted.metadata or {}),
        "tags": list(wanted.tags or ()),
        "power_state": wanted.power_state,
        "deletion_protection": wanted.deletion_protection,
    }
    return without_unset(shown)
