"""os_instance_v2_info."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from .._arguments.info import INFO
from .._arguments.option import Arguments
from .._arguments.values import without_unset
from .._cloud import servers
from .._cloud.api import batches
from .._cloud.catalog import CloudCatalog
from .._cloud.cloud import Cloud
from .._fields import is_unknown
from .._state.as_arguments import GroupSpellings, attachment_arguments, server_arguments
from .._state.catalog import IMAGE
from .._state.describe import describe_server
from .._state.disks import as_booted
from .._state.record import fleet_label, fleet_tag
from .._state.resources import Json
from .._state.server import Server
from .._state.wanted import WantedServer
from .runner import Context, Task


def _select(cloud: Cloud, arguments: Arguments) -> list[Server]:
    """Nova's filters only narrow the list: they ignore case on most clouds, and take a name for a pattern."""
    name, server_id, tags = arguments.get("name"), arguments.get("id"), arguments.get("tags", [])
    label = fleet_label(arguments["fleet"]) if "fleet" in arguments else None
    if is_unknown(server_id) or arguments.get("tags") == []:
        return []
    if server_id:
        found = servers.living([servers.get_server(cloud, server_id, with_hints=False)])
    else:
        query = {
            "name": name and servers.name_pattern(name) + "$",
            "tags": ",".join([*tags, fleet_tag(label)] if label else tags),
        }
        found = servers.living(servers.list_servers(cloud, without_unset(query), with_hints=False))
    matching = (
        server
        for server in found
        if name in (None, server.name) and label in (None, server.record.fleet) and set(tags) <= set(server.tags)
    )
    return sorted(matching, key=lambda server: (server.name, server.created, server.id))


def _uniquely_named(cloud: Cloud, arguments: Arguments, found: Sequence[Server]) -> set[str]:
    """The ids of the servers that a task would find by name. A namesake may be outside the selection."""
    names = {server.id: server.name for server in found}
    if found and any(map(arguments.get, ("id", "tags", "fleet"))):
        names = servers.possible_namesakes(cloud, names.values())
    counts = Counter(names.values())
    return {server_id for server_id, name in names.items() if counts[name] == 1}


def _read_images(catalog: CloudCatalog, found: Sequence[Server]) -> None:
    """The catalog remembers them, and would otherwise ask for each."""
    image_ids = sorted({server.image_id for server in found if server.image_id})
    if len(image_ids) > 1:
        for batch in batches("id", image_ids):
            catalog.search(IMAGE, id="in:" + ",".join(batch))


def _perform(cloud: Cloud, arguments: Arguments, context: Context) -> Json:
    found = servers.complete(cloud, _select(cloud, arguments))
    catalog = CloudCatalog(cloud, in_bulk=len(found) > 2)
    unique, spellings = _uniquely_named(cloud, arguments, found), GroupSpellings(catalog)
    _read_images(catalog, found)
    region = without_unset({"region": arguments.get("region")})  # In another region, they would make a new server.

    def describe(server: Server) -> Json:
        as_tasks = {
            "arguments": server_arguments(catalog, server, server.id in unique, spellings) | region,
            "attachments": [attachment | region for attachment in attachment_arguments(catalog, server)],
        }
        return describe_server(catalog, server, WantedServer(), [(None, port) for port in server.ports]) | as_tasks

    return {"changed": False, "instances": [describe(as_booted(catalog, server)) for server in found]}


TASK = Task(INFO, lambda arguments: (), _perform)
