"""Find what the values that were unknown at a review have turned out to be."""

from __future__ import annotations

from functools import cache

from .._cloud import servers
from .._cloud.catalog import CloudCatalog
from .._cloud.cloud import Cloud
from .._plan.approval import Resolver
from .._plan.attachment import plan_attachment
from .._plan.draft import Draft
from .._state.catalog import SERVER, VOLUME
from .._state.describe import describe_server, describe_volume
from .._state.origin import SUCCESSOR, Origin
from .._state.resources import Json
from .._state.wanted import Ref, WantedAttachment, WantedServer


def resolver(cloud: Cloud) -> Resolver:
    """It reads the cloud only when it is asked, and each resource once."""
    catalog = CloudCatalog(cloud)

    @cache
    def result(kind: str, name: str) -> Json:
        """Empty unless just one resource has that name."""
        if kind == "attachment":
            server, volume = name.partition("/")[::2]
            return plan_attachment(catalog, WantedAttachment(Ref(server), Ref(volume))).outcome or {}
        draft = Draft(catalog, kind, name, name)
        if kind == "volume":
            volumes = draft.candidates(VOLUME, Ref(name))
            return describe_volume(catalog, volumes[0]) if len(volumes) == 1 else {}
        found = servers.complete(cloud, draft.candidates(SERVER, Ref(name)))
        if len(found) != 1:
            return {}
        return describe_server(catalog, found[0], WantedServer(), [(None, port) for port in found[0].ports])

    def resolve(origin: Origin) -> list[str]:
        found = result(origin.kind, origin.name)
        volumes = {f"volume_{position}": each["id"] for position, each in enumerate(found.get("volumes", ()))}
        if origin.attribute == SUCCESSOR:
            values = [found.get("id")] if found.get("id") != origin.scope else []
        elif origin.attribute in volumes:
            values = [volumes[origin.attribute]]
        elif origin.attribute in found and not origin.scope and origin.attribute != "name":
            values = [found[origin.attribute]]
        else:
            values = [
                nic.get(origin.attribute) for nic in found.get("network", ()) if origin.scope in ("", nic["name"])
            ]
        return [value for value in values if value and isinstance(value, str)]

    return resolve
