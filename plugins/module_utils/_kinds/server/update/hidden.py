"""Comparators of the fields that Nova will not show, and the facts that the record keeps of each."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from ...._arguments.common import ALLOW_REBUILD, ALLOW_REPLACE
from ...._core.resource import id_of
from ...._digest import Secret
from ...._wording import HIDDEN
from ...server_group.model import SERVER_GROUP
from ..normalise import query_text
from ..wanted import Hints, as_nova_shows
from .builder import ServerBuilder
from .pair import Pair

NEW_HIDDEN = "(hidden, changed)"


def facts_of(value: object) -> list[object]:
    """Return a value as the record's list of facts, which is empty if the value is."""
    return [value] if value else []


def compare_secret(pair: Pair, secret: Secret) -> ServerBuilder:
    """Compare a secret with the record. The step is added later, because a rebuild sets the password too."""
    builder = ServerBuilder(pair)
    name, argument = secret.field_name, builder.argument(secret.field_name)
    recorded = builder.server.record.get(name)
    if not builder.agrees_with_record(name, argument, facts_of(secret)):
        before = builder.shown_record(name)
        builder.differs(name, before, (NEW_HIDDEN if before else HIDDEN) if secret else None)
    elif recorded is None or recorded.assumed:
        builder.unverified.append(argument)
        builder.warn(
            f"{_only_assumed(argument)}. To apply it, {_way_to_apply(builder, secret)}. "
            f"If the server is right as it is, add {argument} to ignore_changes"
        )
    return builder


def _only_assumed(argument: str) -> str:
    return (
        f"this collection never applied its {argument} and cannot read it, so it is only assumed to be as in the task"
    )


def _way_to_apply(builder: ServerBuilder, secret: Secret) -> str:
    """Return advice on how to apply an assumed secret. Only a value that differs from a noted one is applied."""
    name = secret.field_name
    if not secret:
        edit = "give any value for one run, which only notes it, and then empty it again"
    elif name == "admin_pass":
        edit = "let a run note it first, then set another password, and then this one again"
    else:
        edit = "let a run note it first, then change it in any way (a comment is enough)"
    if name == "admin_pass":
        return edit
    is_rebuilt = builder.server.image_id and not (name == "user_data" and builder.wanted.personality)
    return f"{edit}, with {ALLOW_REBUILD if is_rebuilt else ALLOW_REPLACE}, which starts from a new root disk"


def withdraw_assumption(builder: ServerBuilder, argument: str) -> None:
    """Remove the assumption about an argument, and its warning, because this plan turns out to apply it."""
    builder.assumptions.pop(argument, None)
    builder.unverified = [each for each in builder.unverified if each != argument]
    builder.warnings = [each for each in builder.warnings if _only_assumed(argument) not in each]


def compare_rebuild_trigger(pair: Pair, trigger: str) -> ServerBuilder:
    builder = ServerBuilder(pair)
    if not builder.shown_record("rebuild_trigger"):  # Its first value has nothing to differ from.
        builder.assume("rebuild_trigger", "rebuild_trigger", [trigger])
    elif not builder.agrees_with_record("rebuild_trigger", "rebuild_trigger", [trigger]):
        builder.differs("rebuild_trigger", "(another value)", trigger)
    return builder


def compare_hypervisor_hostname(pair: Pair, hostname: str) -> ServerBuilder:
    """Compare the host. The recorded one counts too, so that a resize or an operator's migration replaces nothing."""
    builder = ServerBuilder(pair)
    server = builder.server
    if hostname == server.hypervisor:
        builder.note_if_written("hypervisor_hostname", [hostname])
        return builder
    is_shown_elsewhere = server.hypervisor and not server.has_recorded("hypervisor_hostname", hostname)
    if is_shown_elsewhere or not builder.agrees_with_record("hypervisor_hostname", "hypervisor_hostname", [hostname]):
        builder.differs(
            "hypervisor_hostname", server.hypervisor or builder.shown_record("hypervisor_hostname"), hostname
        )
    return builder


def hint_facts(hints: Hints, group_id: str | None) -> list[object]:
    """Return what the record keeps of scheduler hints: one fact with the group as given, and one with its id."""
    if not hints:
        return []
    spellings = (hints.group and hints.group.value, group_id)
    return [(group, as_nova_shows(hints.others)) for group in spellings]


def shown_hints(hints: Hints) -> dict[str, Any]:
    return ({"group": hints.group.value} if hints.group else {}) | dict(hints.others)


def compare_scheduler_hints(pair: Pair, hints: Hints) -> ServerBuilder:
    """Compare the hints with the record, or else with those that Nova shows, or else by the group's members."""
    builder = ServerBuilder(pair)
    server = builder.server
    recorded = server.record.get("scheduler_hints")
    if recorded is not None and (
        server.has_recorded("scheduler_hints", hint_facts(hints, None)[0]) if hints else not recorded.digests
    ):
        builder.unverified += ["scheduler_hints"] if recorded.assumed else []
        return builder

    group = builder.find(SERVER_GROUP, hints.group, "scheduler_hints") if hints.group else None
    facts = hint_facts(hints, id_of(group))
    if recorded is not None:
        agrees = bool(facts) and server.has_recorded("scheduler_hints", facts[-1])
    elif server.hints is not None:
        agrees = as_nova_shows(_with_query_respelled(server.hints)) == as_nova_shows(
            {**hints.others, **({"group": group.id} if group else {})}
        )
    else:
        agrees = hints.group is None or (group is not None and server.id in group.members)
        if agrees and hints.others:
            builder.assume("scheduler_hints", "scheduler_hints", facts)
    if not agrees:
        before = server.hints if server.hints is not None else builder.shown_record("scheduler_hints")
        builder.differs("scheduler_hints", before, shown_hints(hints))
    return builder


def _with_query_respelled(hints: Mapping[str, list[str]]) -> Mapping[str, list[str]]:
    """Return the hints with the query as `query_text` writes it. Other tools use other spacing and escapes."""
    try:
        return {**hints, "query": [query_text(json.loads(text)) for text in hints["query"]]}
    except (KeyError, TypeError, ValueError):
        return hints
