"""Comparators of the plain fields that Nova shows."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from .._fields import ALLOW_REBUILD
from .._state.catalog import KEY_PAIR, SERVER
from .._state.describe import shown_metadata
from .._state.server import POWER_STATE_OF, status_of
from .._state.wanted import Ref
from .hidden import NEW_HIDDEN
from .server_draft import ServerDraft
from .steps import ChangePower, EditServer, WriteMetadata


def compare_name(draft: ServerDraft, name: str) -> None:
    if name != draft.server.name:
        draft.differs("name", draft.server.name, name, EditServer({"name": name}))
        draft.becomes(name=name)
        for other in draft.catalog.search(SERVER, name=name):
            draft.warn(f"the server {other.id} has that name too, so tasks must then find both by id")


def compare_description(draft: ServerDraft, description: str) -> None:
    if description != draft.server.description:
        step = EditServer({"description": description or None})
        draft.differs("description", draft.server.description, description, step)
        draft.becomes(description=description)


def _dropped(draft: ServerDraft, field_name: str, present: Iterable[str], listed: Collection[str]) -> list[str]:
    """What is to go: by default only what a task once listed."""
    purge = draft.wanted.purge.get(field_name)
    return sorted(
        item
        for item in present
        if item not in listed and (draft.server.recalls(field_name, item) if purge is None else purge)
    )


def compare_metadata(draft: ServerDraft, metadata: dict[str, str]) -> None:
    current = draft.server.metadata
    edited = {key: value for key, value in metadata.items() if current.get(key) != value}
    dropped = _dropped(draft, "metadata", current, metadata)
    draft.note_listed("metadata", metadata)
    if edited or dropped:
        before = shown_metadata({key: current[key] for key in (*edited, *dropped) if key in current})
        removes = tuple(("metadata", draft.key, key) for key in dropped)
        step = WriteMetadata(edited, tuple(dropped))
        draft.differs("metadata", before, shown_metadata(edited, NEW_HIDDEN), step, removes=removes)
        draft.becomes(metadata={key: value for key, value in current.items() if key not in dropped} | edited)


def compare_tags(draft: ServerDraft, tags: tuple[str, ...]) -> None:
    """The step comes with the record, which shares the request."""
    current = draft.server.tags
    after = sorted({*current, *tags} - set(_dropped(draft, "tags", current, tags)))
    draft.note("tags", tags)
    if after != sorted(current):
        removes = tuple(("tag", draft.key, tag) for tag in current if tag not in after)
        draft.differs("tags", sorted(current), after, removes=removes)
        draft.becomes(tags=tuple(after))


def compare_power_state(draft: ServerDraft, power_state: str) -> None:
    server, end = draft.server, draft.route.states[-1]
    if POWER_STATE_OF.get(end) != power_state:
        if server.state != "error":
            draft.refuse(f"power_state cannot become {power_state} while the server is {server.status}")
        return
    verbs = [hop.verb.removeprefix("os-") for hop in draft.route.hops if isinstance(hop, ChangePower)]
    if not verbs:
        return
    cost: dict[str, object] = {"effect": ", then ".join(verbs)}
    if "shelve" in verbs and server.flavor.ephemeral and not draft.wanted.is_newborn:
        cost = {"effect": "shelving erases the ephemeral disks", "consent": ALLOW_REBUILD, "erases": True}
    draft.differs("power_state", server.power_state, power_state, wanted=power_state, **cost)
    draft.becomes(state=end, status=status_of(end))


def compare_key_pair(draft: ServerDraft, key_pair: str) -> None:
    if key_pair != draft.server.key_pair:
        draft.find(KEY_PAIR, Ref(key_pair, "name"), "key_pair")
        draft.differs("key_pair", draft.server.key_pair, key_pair)
        draft.becomes(key_pair=key_pair)


def compare_availability_zone(draft: ServerDraft, request: str) -> None:
    """A resize or an unshelve can take a server to any zone, unless it was made with one. That is not drift."""
    server, zone = draft.server, request.partition(":")[0]
    if zone and server.zone in (None, zone) and not server.is_pinned:  # An offloaded server may show none.
        draft.note_in_passing("availability_zone", [zone])
    if not (zone and server.zone):
        draft.unverified.append(draft.argument("availability_zone"))
    elif zone == server.zone:
        return
    elif server.recalls("availability_zone", zone):
        draft.unverified.append(draft.argument("availability_zone"))
        draft.warn(
            f"the cloud has moved it from {zone} to {server.zone}, as it may if a server was made without a zone"
        )
    else:
        draft.differs("availability_zone", server.zone, zone)


def compare_config_drive(draft: ServerDraft, config_drive: bool) -> None:
    """A cloud or an image can force a config drive on a server that asked for none."""
    server = draft.server
    if config_drive == server.config_drive:
        return
    if config_drive or server.recalls("config_drive", True):
        draft.differs("config_drive", server.config_drive, config_drive)
    else:
        draft.unverified.append("config_drive")


def compare_network_mode(draft: ServerDraft, mode: str) -> None:
    server = draft.server
    has_only_what_others_added = mode == "none" and server.recalls("network_mode", "none")
    if bool(server.ports) != (mode == "auto") and not has_only_what_others_added:
        draft.differs("network_mode", "auto" if server.ports else "none", mode)
