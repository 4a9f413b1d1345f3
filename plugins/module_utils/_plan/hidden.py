"""Comparators of the fields that Nova will not show, and the facts that the record keeps of each."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from .._fields import ALLOW_REBUILD, ALLOW_REPLACE, HIDDEN
from .._state.catalog import SERVER_GROUP
from .._state.digest import Secret
from .._state.normalise import query_text
from .._state.resources import id_of
from .._state.wanted import Hints
from .server_draft import ServerDraft

NEW_HIDDEN = "(hidden, changed)"


def facts_of(value: object) -> list[object]:
    return [value] if value else []


def compare_secret(draft: ServerDraft, secret: Secret) -> None:
    """The step comes later, because a rebuild sets the password too."""
    name, argument = secret.field_name, draft.argument(secret.field_name)
    recorded = draft.server.record.get(name)
    if not draft.agrees_with_record(name, argument, facts_of(secret)):
        before = draft.shown_record(name)
        draft.differs(name, before, (NEW_HIDDEN if before else HIDDEN) if secret else None)
    elif recorded is None or recorded.assumed:
        draft.unverified.append(argument)
        draft.warn(
            f"{_only_assumed(argument)}. To apply it, {_way_to_apply(draft, secret)}. "
            f"If the server is right as it is, add {argument} to ignore_changes"
        )


def _only_assumed(argument: str) -> str:
    return (
        f"this collection never applied its {argument} and cannot read it, so it is only assumed to be as in the task"
    )


def _way_to_apply(draft: ServerDraft, secret: Secret) -> str:
    """Only a value that differs from a noted one is ever applied."""
    name = secret.field_name
    if not secret:
        edit = "give any value for one run, which only notes it, and then empty it again"
    elif name == "admin_pass":
        edit = "let a run note it first, then set another password, and then this one again"
    else:
        edit = "let a run note it first, then change it in any way (a comment is enough)"
    if name == "admin_pass":
        return edit
    is_rebuilt = draft.server.image_id and not (name == "user_data" and draft.wanted.personality)
    return f"{edit}, with {ALLOW_REBUILD if is_rebuilt else ALLOW_REPLACE}, which starts from a new root disk"


def withdraw_assumption(draft: ServerDraft, argument: str) -> None:
    """For a value that this plan turns out to apply."""
    draft.assumptions.pop(argument, None)
    draft.unverified = [each for each in draft.unverified if each != argument]
    draft.warnings = [each for each in draft.warnings if _only_assumed(argument) not in each]


def compare_rebuild_trigger(draft: ServerDraft, trigger: str) -> None:
    if not draft.shown_record("rebuild_trigger"):  # Its first value has nothing to differ from.
        draft.assume("rebuild_trigger", "rebuild_trigger", [trigger])
    elif not draft.agrees_with_record("rebuild_trigger", "rebuild_trigger", [trigger]):
        draft.differs("rebuild_trigger", "(another value)", trigger)


def compare_hypervisor_hostname(draft: ServerDraft, hostname: str) -> None:
    """The record comes first, so that a resize or an operator's migration replaces nothing."""
    server = draft.server
    if hostname == server.hypervisor:
        draft.note_in_passing("hypervisor_hostname", [hostname])
        return
    is_shown_elsewhere = server.hypervisor and not server.recalls("hypervisor_hostname", hostname)
    if is_shown_elsewhere or not draft.agrees_with_record("hypervisor_hostname", "hypervisor_hostname", [hostname]):
        draft.differs("hypervisor_hostname", server.hypervisor or draft.shown_record("hypervisor_hostname"), hostname)


def hint_facts(hints: Hints, group_id: str | None) -> list[object]:
    if not hints:
        return []
    spellings = (hints.group and hints.group.value, group_id)
    return [(group, _as_nova_shows(hints.others)) for group in spellings]


def shown_hints(hints: Hints) -> dict[str, Any]:
    return ({"group": hints.group.value} if hints.group else {}) | dict(hints.others)


def compare_scheduler_hints(draft: ServerDraft, hints: Hints) -> None:
    server = draft.server
    recorded = server.record.get("scheduler_hints")
    if recorded is not None and (
        server.recalls("scheduler_hints", hint_facts(hints, None)[0]) if hints else not recorded.digests
    ):
        draft.unverified += ["scheduler_hints"] if recorded.assumed else []
        return

    group = draft.find(SERVER_GROUP, hints.group, "scheduler_hints") if hints.group else None
    facts = hint_facts(hints, id_of(group))
    if recorded is not None:
        agrees = bool(facts) and server.recalls("scheduler_hints", facts[-1])
    elif server.hints is not None:
        agrees = _as_nova_shows(_with_query_respelled(server.hints)) == _as_nova_shows(
            {**hints.others, **({"group": group.id} if group else {})}
        )
    else:
        agrees = hints.group is None or (group is not None and server.id in group.members)
        if agrees and hints.others:
            draft.assume("scheduler_hints", "scheduler_hints", facts)
    if not agrees:
        before = server.hints if server.hints is not None else draft.shown_record("scheduler_hints")
        draft.differs("scheduler_hints", before, shown_hints(hints))


def _with_query_respelled(hints: Mapping[str, list[str]]) -> Mapping[str, list[str]]:
    """Other tools write the same JSON with other spacing and escapes."""
    try:
        return {**hints, "query": [query_text(json.loads(text)) for text in hints["query"]]}
    except (KeyError, TypeError, ValueError):
        return hints


def _as_nova_shows(hints: Mapping[str, Any]) -> dict[str, list[str]]:
    return {name: sorted(map(str, value if isinstance(value, list) else [value])) for name, value in hints.items()}
