"""A Terraform or OpenTofu state as arguments for the three modules."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from ..module_utils._arguments.option import Arguments
from ..module_utils._arguments.values import is_uuid
from ..module_utils._json import without_unset
from ..module_utils._kinds.attachment.arguments import ATTACHMENT_OPTIONS
from ..module_utils._kinds.server.generated import expressible, server_identity
from ..module_utils._kinds.volume.arguments import VOLUME_OPTIONS
from ..module_utils._kinds.volume.model import CINDERS_OWN_KEYS
from ._playbook import Takeover
from ._tfstate_reader import DAMAGED, Resource, StateError, read_resources
from ._tfstate_server import current_metadata, first_block, server_arguments

_SERVER = "openstack_compute_instance_v2"
_VOLUMES = ("openstack_blockstorage_volume_v3", "openstack_blockstorage_volume_v2")
_ATTACHMENT = "openstack_compute_volume_attach_v2"
_INTERFACE = "openstack_compute_interface_attach_v2"
_NETWORK = "openstack_networking_network_v2"
_CONVERTED = (_SERVER, *_VOLUMES, _ATTACHMENT)


def takeover_of_state(state: object) -> Takeover:
    """Convert a state, as text or parsed. Raise StateError if it cannot be read."""
    try:
        return _convert(list(read_resources(state)))
    except (AttributeError, LookupError, TypeError):  # Their text could quote the state.
        pass
    raise StateError(DAMAGED)


def _convert(resources: Sequence[Resource]) -> Takeover:
    def current(*types: str) -> list[Resource]:
        return [each for each in resources if each.type in types and not each.is_deposed]

    def place(server: Resource) -> tuple[object, object]:
        return server.attributes.get("region") or None, server.attributes.get("name")

    names = Counter(place(each) for each in resources if each.type == _SERVER)
    with_more_nics = {each.attributes.get("instance_id") for each in current(_INTERFACE)}
    # A state does not name a server's project. A network that the same login made, and does not share, is its own.
    own_networks: dict[str, set[str]] = defaultdict(set)
    for network in current(_NETWORK):
        if not (network.attributes.get("shared") or network.attributes.get("external")):
            own_networks[network.provider].add(network.attributes["id"])
    servers = {}
    for server in current(_SERVER):
        server_id = server.attributes["id"]
        identity = server_identity(server_id, server.attributes.get("name"), names[place(server)] == 1)
        arguments = server_arguments(server, server_id in with_more_nics, own_networks[server.provider])
        servers[server_id] = identity | arguments | _region(server)
    volumes = [_volume(each) | _region(each) for each in current(*_VOLUMES)]
    attachments = [_attachment(each) | _region(each) for each in current(_ATTACHMENT)]
    return Takeover(servers, volumes, attachments, _notes(resources))


def _region(resource: Resource) -> Arguments:
    return without_unset({"region": resource.attributes.get("region")})


def _volume(resource: Resource) -> Arguments:
    """Return a volume's arguments. They include its id, since volumes often have no name and are never replaced."""
    get = resource.attributes.get
    image = "image_id" if is_uuid(get("image_id") or "") else "image_name"  # Cinder takes either there.
    sources = without_unset(
        {"snapshot_id": get("snapshot_id"), image: get("image_id"), "source_vol_id": get("source_vol_id")}
    )
    metadata = {key: value for key, value in current_metadata(resource).items() if key not in CINDERS_OWN_KEYS}
    plain = {name: get(name) for name in ("name", "size", "description", "volume_type", "availability_zone")}
    source = dict(list(sources.items())[:1])
    return {"id": resource.attributes["id"]} | expressible(VOLUME_OPTIONS, **plain, **source, metadata=metadata)


def _attachment(resource: Resource) -> Arguments:
    get = resource.attributes.get
    halves = resource.attributes["id"].split("/")  # For an end that is marked as sensitive.
    ends = {"instance_id": get("instance_id") or halves[0], "volume_id": get("volume_id") or halves[1]}
    options = first_block(resource, "vendor_options")
    return ends | expressible(ATTACHMENT_OPTIONS, device=get("device"), tag=get("tag"), vendor_options=options)


def _notes(resources: Sequence[Resource]) -> list[str]:
    converted = [each for each in resources if each.type in _CONVERTED]
    addresses: dict[str, list[str]] = defaultdict(list)
    for resource in converted:
        deposed = ["An old copy that Terraform had yet to destroy was left out."]
        for note in dict.fromkeys(deposed if resource.is_deposed else resource.notes):
            addresses[note].append(resource.address)
    notes = [f"{', '.join(each)}: {note}" for note, each in addresses.items()]
    if len({each.provider for each in converted}) > 1:
        notes.append(
            "The state uses several provider configurations. Give each task the cloud that its resource is in."
        )
    others = sorted({each.type for each in resources if each.type.startswith("openstack_")} - set(_CONVERTED))
    if others:
        notes.append(f"These types are not converted, and stay with Terraform: {', '.join(others)}.")
    return notes if converted else [*notes, "The state holds no OpenStack server, volume or attachment."]
