"""The server that Nova would make of a boot request, for a preview."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from ...._core.job import Prediction, id_origin
from ...._json import Json, without_unset
from ...._unknown import KNOWN_AFTER_APPLY, Origin, is_unknown
from ...._versions import HAS_LOCK_REASONS, SHOWS_HINTS
from ...attachment.steps import predict_attachment
from ...lookups import FLAVOR, Flavor
from ...server_group.model import SERVER_GROUP
from ...volume.steps import predict_volume
from ..job import predict_edit
from ..model import Server, parse_server
from ..network.match import usable_networks
from ..network.predict import predict_plugged, predict_port
from ..network.request import NewNic, port_key
from ..read import FULL_SERVER
from ..wanted import as_nova_shows, zone_of


def predict_boot(run: Prediction, request: Json, nics: Sequence[NewNic]) -> None:
    """Add the server that Nova would make of this request to the preview, with its ports and volumes."""
    catalog, asked = run.catalog, request["server"]
    origin = id_origin("server", asked["name"], catalog.base.search_any(FULL_SERVER, "name", [asked["name"]]))
    run.resource_id = run.made["server"] = run.placeholders.new_id(origin, run.origin("id"))
    catalog.put(FULL_SERVER, _server(run, asked, request.get("os:scheduler_hints", {})))
    if group := catalog.get(SERVER_GROUP, request.get("os:scheduler_hints", {}).get("group", KNOWN_AFTER_APPLY)):
        catalog.edit(SERVER_GROUP, group.id, members=(*group.members, run.resource_id))
    if asked.get("networks") == "auto":
        groups = {"security_groups": [each["name"] for each in asked.get("security_groups", ())]}
        network_id = next(iter(usable_networks(catalog)), KNOWN_AFTER_APPLY)
        nics = [NewNic(network_id, attributes=without_unset(groups), is_made_by_nova=True)]
    for position, nic in enumerate(nics):
        predict_plugged(run, run.made.get(port_key(position)) or predict_port(run, nic), nic.tag)
    disks = [disk for disk in asked.get("block_device_mapping_v2", ()) if disk["destination_type"] == "volume"]
    for position, disk in sorted(enumerate(disks), key=lambda each: each[1]["boot_index"] != 0):
        volume_id = _volume_id(run, disk, run.origin(f"volume_{position}"))
        if not is_unknown(volume_id):
            predict_attachment(run, volume_id, disk["delete_on_termination"], disk.get("tag"))
    predict_edit(run, launched=run.placeholders.now())


def _server(run: Prediction, asked: Json, hints: Json) -> Server:
    catalog, zone = run.catalog, zone_of(asked.get("availability_zone", ""))
    version = catalog.version("nova") or (0, 0)
    raw: Json = {
        "id": run.resource_id,
        "status": "ACTIVE",
        "tenant_id": catalog.project_id,
        "user_id": catalog.user_id,
        "image": {"id": asked.get("imageRef")},
        "OS-EXT-AZ:availability_zone": zone,
        "created": run.placeholders.now(),
    }
    raw |= {"locked_reason": ""} if version >= HAS_LOCK_REASONS else {}
    raw |= {"scheduler_hints": as_nova_shows(hints), "pinned_availability_zone": zone} if version >= SHOWS_HINTS else {}
    return replace(
        parse_server(asked | raw), flavor=catalog.get(FLAVOR, asked["flavorRef"]) or Flavor(asked["flavorRef"], "")
    )


def _volume_id(run: Prediction, disk: Json, origin: Origin) -> str:
    if disk["source_type"] == "volume":
        return str(run.made[disk["volume_key"]]) if "volume_key" in disk else cast(str, disk["uuid"])
    source = {"image": "imageRef", "snapshot": "snapshot_id"}.get(disk["source_type"])
    attributes = {source: disk["uuid"]} if source else {"name": f"{run.resource_id}-blank-vol"}
    return predict_volume(
        run, attributes | {"size": disk.get("volume_size"), "volume_type": disk.get("volume_type")}, origin
    )
