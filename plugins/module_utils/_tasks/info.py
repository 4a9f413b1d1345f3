"""The task of os_instance_v2_info."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from .._arguments.option import Arguments
from .._cloud.api import batches
from .._core.catalog import Catalog
from .._core.runner import Run, Task
from .._json import Json, without_unset
from .._kinds.lookups import IMAGE
from .._kinds.server.as_arguments import GroupSpellings, attachment_arguments, server_arguments
from .._kinds.server.describe import describe_server
from .._kinds.server.disks.match import as_booted
from .._kinds.server.info_arguments import INFO_OPTIONS
from .._kinds.server.model import Server
from .._kinds.server.network.read import complete
from .._kinds.server.read import SERVER, prefix_pattern, server_names
from .._kinds.server.record.format import fleet_label, fleet_tag
from .._kinds.server.wanted import WantedServer


def _select(catalog: Catalog, arguments: Arguments) -> list[Server]:
    """Return the servers that the arguments select. Nova's filters ignore case on most clouds, so they only narrow."""
    name, server_id, tags = arguments.get("name"), arguments.get("id"), arguments.get("tags", [])
    label = fleet_label(arguments["fleet"]) if "fleet" in arguments else None
    if arguments.get("tags") == []:
        return []
    filters = without_unset({"name": name, "tags": ",".join([*tags, fleet_tag(label)] if label else tags)})
    found = filter(None, [catalog.get(SERVER, server_id)]) if server_id else catalog.search(SERVER, **filters)
    matching = (
        server
        for server in found
        if name in (None, server.name) and label in (None, server.record.fleet) and set(tags) <= set(server.tags)
    )
    return sorted(matching, key=lambda server: (server.name, server.created, server.id))


def _uniquely_named(catalog: Catalog, arguments: Arguments, found: Sequence[Server]) -> set[str]:
    """Return the ids of the servers that a task would find by name. An unselected server may have the same name."""
    names = {server.id: server.name for server in found}
    if found and any(map(arguments.get, ("id", "tags", "fleet"))):
        names = server_names(catalog, (("name", prefix_pattern(names.values())),))
    counts = Counter(names.values())
    return {server_id for server_id, name in names.items() if counts[name] == 1}


def _read_images(catalog: Catalog, found: Sequence[Server]) -> None:
    """Read the servers' images in batches, so that the catalog need not ask for each."""
    image_ids = sorted({server.image_id for server in found if server.image_id})
    if len(image_ids) > 1:
        for batch in batches("id", image_ids):
            catalog.search(IMAGE, id="in:" + ",".join(batch))


def _perform(run: Run) -> Json:
    catalog, arguments = run.forecast.catalog, run.arguments
    found = complete(catalog, _select(catalog, arguments))
    run.forecast.source.in_bulk = len(found) > 2
    unique, spellings = _uniquely_named(catalog, arguments, found), GroupSpellings(catalog)
    _read_images(catalog, found)
    region = without_unset({"region": arguments.get("region")})  # In another region, they would make a new server.

    def describe(server: Server) -> Json:
        as_tasks = {
            "arguments": server_arguments(catalog, server, server.id in unique, spellings) | region,
            "attachments": [attachment | region for attachment in attachment_arguments(catalog, server)],
        }
        return describe_server(catalog, server, WantedServer(), [(None, port) for port in server.ports]) | as_tasks

    return {"changed": False, "instances": [describe(as_booted(catalog, server)) for server in found]}


TASK = Task(INFO_OPTIONS, lambda arguments: (), _perform)
