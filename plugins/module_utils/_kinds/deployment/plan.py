"""Plan a deployment: what it frees, what it lists and what it deletes, and the rules that hold between those."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..._core.catalog import Catalog
from ..._core.kind import Item, TaskPlan
from ..._core.placeholders import Placeholders
from ..._core.resource import ResourceType, id_of
from ..._json import Json
from ..._wording import counted, some
from ..fleet.plan import contested
from ..floating_ip.model import FLOATING_IP, named_floating_ips
from ..port.model import PORT
from ..server.kind import SERVER_KIND
from ..server.read import SERVER
from ..volume.model import VOLUME
from .arguments import LISTS, Entry, WantedDeployment
from .draft import Draft, item_of
from .handover import handovers, marked_attachments, wait_for_holders
from .listed import ListedPlanner
from .observe import MARKED_TYPES, Inventory
from .order import all_needed, values_at
from .prune import PrunePlanner
from .quota import quota_problems


def plan_deployment(
    catalog: Catalog, placeholders: Placeholders, deployment: WantedDeployment, inventory: Inventory
) -> tuple[TaskPlan, list[Json]]:
    """Return the plan, and what the deployment would leave behind."""
    deployment = _with_renamed_volumes(deployment, inventory)
    draft, is_verified = Draft(catalog, placeholders, deployment, inventory), True
    attachments = marked_attachments(draft)
    if deployment.present:
        early = handovers(draft, attachments)
        wait_for_holders(draft)
        within_limit = _within_limit(draft)
        for key, each in early.items():
            is_held_back = within_limit is not None and key not in within_limit
            item = item_of(each.kind, each.goal, draft.plan(each.kind, each.goal), key=key, is_early=True)
            if holder := deployment.entry_of("instances", each.server):  # It is planned without the thing.
                draft.needs[holder.key][key], item = None, replace(item, consents=holder.consents)
            draft.add(replace(item, is_held_back=is_held_back))
        ListedPlanner(draft, within_limit).plan_all()
        draft.problems, is_verified = quota_problems(catalog, draft.catalog)  # Before the deletions, which come last.
    pruner = PrunePlanner(draft, attachments)
    pruner.plan_all()
    strangers, may_be_gone = _strangers_in_limit(draft)
    problems = [
        *draft.problems,
        *contested([item for item in draft.items if not (item.is_hidden or item.is_early)]),
        *_too_many_deleted(deployment, pruner.unlisted),
        *_listed_and_deleted(draft),
        *_outdated_mentions(draft),
        *_not_replaceable(draft),
        *([] if may_be_gone else strangers),
    ]
    order = {kind.name: position for position, kind in enumerate(LISTS.values())}
    planned = TaskPlan(
        tuple(sorted(draft.items, key=lambda item: order[item.plan.kind])),
        f"deployment {deployment.name}",
        tuple(problems),
        tuple(f"Deployment {deployment.name}: {each}." for each in strangers if may_be_gone),
        deployment.parallelism,
        draft.needs,
        draft.trial,
        () if is_verified else ("quota",),
    )
    return planned, draft.remaining


def _with_renamed_volumes(deployment: WantedDeployment, inventory: Inventory) -> WantedDeployment:
    """Add an entry for each volume that a server's volume_name has made and that has another name now."""
    entries = dict(deployment.entries)
    for server in deployment.listed("instances"):
        for name in values_at(server.arguments, "block_device.volume_name"):
            entry = Entry("volumes", name, {"name": name})
            marked = inventory.with_marks("volumes", entry.marks)
            if any(each.name != name and not deployment.entry_of("volumes", each) for each in marked):
                entries[entry.key] = entry
    return replace(deployment, entries=entries)


def _within_limit(draft: Draft) -> set[Hashable] | None:
    """Return the keys of the servers that may change, of their attachments, and of all that those need."""
    limit, entries = draft.deployment.limit, draft.deployment.entries
    if limit is None:
        return None
    servers = {entry.key for entry in draft.deployment.listed("instances")}
    chosen = [f"instances.{name}" for name in limit if f"instances.{name}" in entries]
    chosen += [entry.key for entry in draft.deployment.listed("attachments") if entry.arguments["instance_id"] in limit]
    return all_needed(draft.needs, chosen, servers.__contains__)


def _strangers_in_limit(draft: Draft) -> tuple[list[str], bool]:
    """Return a phrase on the names in limit that no server has, and whether an earlier run may have deleted those."""
    deployment = draft.deployment
    known = {
        *(entry.name for entry in deployment.listed("instances")),
        *(each.name for each in draft.inventory.marked["instances"]),
    }
    known |= {entry.arguments.get("instance_id", "") for entry in deployment.listed("attachments")}
    strangers = sorted((deployment.limit or frozenset()) - known)
    phrases = [f"limit names {some(strangers)}, which the deployment does not have"] if strangers else []
    return phrases, not deployment.present or len(strangers) <= deployment.max_prune


def _too_many_deleted(deployment: WantedDeployment, unlisted: Sequence[Item]) -> Iterator[str]:
    is_counted = deployment.present or deployment.has_lists
    unlisted = [item for item in unlisted if deployment.present or not item.is_held_back]
    if is_counted and len(unlisted) > deployment.max_prune and any(item.is_due for item in unlisted):
        yield (
            f"it would delete {counted(len(unlisted), 'resource')} that it does not list "
            f"({some(item.name for item in unlisted)}), and max_prune is {deployment.max_prune}. "
            f"Set max_prune: {len(unlisted)} to permit that"
        )


def _listed_and_deleted(draft: Draft) -> Iterator[str]:
    """Yield a problem for each volume, port or address that one item would destroy and another entry lists or names."""
    types: dict[str, tuple[str, ResourceType[Any]]] = {
        "volume": ("volumes", VOLUME),
        "port": ("ports", PORT),
        "floating_ip": ("floating_ips", FLOATING_IP),
    }
    for item in draft.items if draft.deployment.present else ():
        for removal in {each for change in item.plan.changes for each in change.removes if each[0] in types}:
            list_name, of = types[removal[0]]
            resource = draft.real.get(of, removal[1]) if item.is_due and not draft.catalog.get(of, removal[1]) else None
            if resource:
                entries = draft.deployment.entry_of(list_name, resource), *draft.naming(list_name, resource)
                if others := [entry.key for entry in entries if entry and entry.key != item.key]:
                    yield f"{item.name} would take the {of.label} {resource} with it, which {some(others)} needs"


def _outdated_mentions(draft: Draft) -> Iterator[str]:
    """Yield a problem for each name or id that entries use, and that a rename or a replace would take away."""

    def is_taken(list_name: str, name: str) -> bool:
        catalog, of = draft.catalog, MARKED_TYPES[list_name]
        found = named_floating_ips(catalog, name) if of is FLOATING_IP else catalog.search(of, name=name)
        return not all(catalog.is_stand_in(each.id) for each in found)

    for item in draft.items:
        entry = draft.deployment.entries.get(str(item.key))
        if not (entry and entry.list_name in MARKED_TYPES and item.is_due and not item.plan.problems):
            continue
        names = [each.before for each in item.plan.changes if each.field == "name"]
        lost = dict.fromkeys([*names, *entry.previous_names] if names else (), "renamed")
        lost |= {id_of(item.plan.before): "replaced"} if item.plan.action == "replace" else {}
        for old, fate in lost.items():
            naming = draft.mentioned.get((entry.list_name, str(old)), ())
            if naming and not is_taken(entry.list_name, str(old)):
                users = some(dict.fromkeys(each.key for each in naming))
                yield f"{item.name} would be {fate}, and {users} still names it as {old}: write {entry.name} there"


def _not_replaceable(draft: Draft) -> Iterator[str]:
    listed = (
        {
            each.id
            for item in draft.items
            if item.kind is SERVER_KIND and item.goal.present
            for each in SERVER_KIND.find(draft.real, item.goal)
        }
        if draft.deployment.to_replace
        else set()
    )
    for server_id in sorted(draft.deployment.to_replace - listed) if draft.deployment.present else ():
        if server := draft.real.get(SERVER, server_id):
            yield f"replace names the server {server}, which the deployment does not list"
