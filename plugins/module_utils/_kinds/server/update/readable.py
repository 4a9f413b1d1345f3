"""Comparators of the simple fields that Nova shows."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from ...._arguments.common import ALLOW_REBUILD
from ...._core.resource import Ref
from ...key_pair.model import KEY_PAIR
from ..describe import shown_metadata
from ..fields import EDITABLE_FIELDS, plain_body
from ..model import POWER_STATE_OF
from ..network.floating_ip_steps import relabel_steps
from ..power import ChangePower
from ..read import SERVER
from ..wanted import zone_of
from .builder import ServerBuilder
from .hidden import NEW_HIDDEN
from .pair import Pair
from .steps import EditServer, WriteMetadata


def compare_plain(pair: Pair, field_name: str, value: object) -> ServerBuilder:
    """Compare any plain field. Only an edit in place has a step here, since a rebuild or a replace sends the others."""
    builder, present = ServerBuilder(pair), pair.server.plain[field_name]
    if value != present:
        steps = [EditServer(plain_body({field_name: value or None}))] if field_name in EDITABLE_FIELDS else []
        builder.differs(field_name, present, value, *steps)
        builder.plain_edits[field_name] = value
    return builder


def compare_key_pair(pair: Pair, key_pair: str) -> ServerBuilder:
    builder = compare_plain(pair, "key_pair", key_pair)
    if builder.changes:
        builder.find(KEY_PAIR, Ref(key_pair, "name"), "key_pair")
    return builder


def compare_config_drive(pair: Pair, config_drive: bool) -> ServerBuilder:
    """Compare config_drive, which a cloud or an image can force on a server that asked for none."""
    if config_drive or not pair.server.plain["config_drive"] or pair.server.has_recorded("config_drive", True):
        return compare_plain(pair, "config_drive", config_drive)
    builder = ServerBuilder(pair)
    builder.unverified.append("config_drive")
    return builder


def compare_name(pair: Pair, name: str) -> ServerBuilder:
    builder = ServerBuilder(pair)
    if name != builder.server.name:
        # They are marked with its id first, or they would count as another server's afterwards.
        relabelling = relabel_steps(
            [each for each in pair.server.floating_ips if each.is_own], pair.server.project_id, pair.wanted.key
        )
        builder.differs("name", builder.server.name, name, *relabelling, EditServer({"name": name}))
        builder.becomes(name=name)
        for other in builder.catalog.search(SERVER, name=name):
            builder.warn(f"the server {other.id} has that name too, so tasks must then find both by id")
    return builder


def _dropped(builder: ServerBuilder, field_name: str, present: Iterable[str], listed: Collection[str]) -> list[str]:
    """Return the keys or tags to remove. By default, these are only the ones that a task once listed."""
    purge = builder.wanted.purge.get(field_name)
    return sorted(
        item
        for item in present
        if item not in listed and (builder.server.has_recorded(field_name, item) if purge is None else purge)
    )


def compare_metadata(pair: Pair, metadata: Mapping[str, str]) -> ServerBuilder:
    builder = ServerBuilder(pair)
    current = builder.server.metadata
    edited = {key: value for key, value in metadata.items() if current.get(key) != value}
    dropped = _dropped(builder, "metadata", current, metadata)
    builder.note_listed("metadata", metadata)
    if edited or dropped:
        before = shown_metadata({key: current[key] for key in (*edited, *dropped) if key in current})
        removes = tuple(("metadata", builder.key, key) for key in dropped)
        step = WriteMetadata(edited, tuple(dropped))
        builder.differs("metadata", before, shown_metadata(edited, NEW_HIDDEN), step, removes=removes)
        builder.becomes(metadata={key: value for key, value in current.items() if key not in dropped} | edited)
    return builder


def compare_tags(pair: Pair, tags: tuple[str, ...]) -> ServerBuilder:
    """Compare the tags. No step is added here, since the one that writes the record writes them too."""
    builder = ServerBuilder(pair)
    current = builder.server.tags
    after = sorted({*current, *tags} - set(_dropped(builder, "tags", current, tags)))
    builder.note("tags", tags)
    if after != sorted(current):
        removes = tuple(("tag", builder.key, tag) for tag in current if tag not in after)
        builder.differs("tags", sorted(current), after, removes=removes)
        builder.becomes(tags=tuple(after))
    return builder


def compare_power_state(pair: Pair, power_state: str) -> ServerBuilder:
    builder = ServerBuilder(pair)
    server, end = builder.server, builder.power_path.states[-1]
    if POWER_STATE_OF.get(end) != power_state:
        if server.state != "error":
            builder.refuse(f"power_state cannot become {power_state} while the server is {server.status}")
        return builder
    verbs = [hop.verb.removeprefix("os-") for hop in builder.power_path.hops if isinstance(hop, ChangePower)]
    if not verbs:
        return builder
    cost: dict[str, object] = {"effect": ", then ".join(verbs)}
    if "shelve" in verbs and server.flavor.ephemeral and not builder.wanted.is_just_built:
        cost = {"effect": "shelving erases the ephemeral disks", "consent": ALLOW_REBUILD, "erases": True}
    builder.differs("power_state", server.power_state, power_state, wanted=power_state, **cost)
    return builder


def compare_availability_zone(pair: Pair, request: str) -> ServerBuilder:
    """Compare the zone. A move away from the recorded zone is not drift.

    A resize or an unshelve can take a server to any zone, unless it was made with one.
    """
    builder = ServerBuilder(pair)
    server, zone = builder.server, zone_of(request)
    if zone and server.zone in (None, zone) and not server.is_pinned:  # An offloaded server may show none.
        builder.note_if_written("availability_zone", [zone])
    if not (zone and server.zone):
        builder.unverified.append(builder.argument("availability_zone"))
    elif zone == server.zone:
        return builder
    elif server.has_recorded("availability_zone", zone):
        builder.unverified.append(builder.argument("availability_zone"))
        builder.warn(
            f"the cloud has moved it from {zone} to {server.zone}, as it may if a server was made without a zone"
        )
    else:
        builder.differs("availability_zone", server.zone, zone)
    return builder


def compare_network_mode(pair: Pair, mode: str) -> ServerBuilder:
    builder = ServerBuilder(pair)
    server = builder.server
    has_only_what_others_added = mode == "none" and server.has_recorded("network_mode", "none")
    if bool(server.ports) != (mode == "auto") and not has_only_what_others_added:
        builder.differs("network_mode", "auto" if server.ports else "none", mode)
    return builder
