"""Plan to delete what a deployment has marked and no longer lists, or all of it."""

from __future__ import annotations

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, cast

from ..._arguments.option import Arguments
from ..._arguments.refs import has_ref
from ..._arguments.values import UUID_PATTERN
from ..._core.kind import Item, Kind
from ..._core.named import NamedKind, Wanted
from ..._core.owner import Owner, entry_mark
from ..._core.resource import Named
from ..._errors import CloudError
from ..._wording import some
from ..attachment.kind import ATTACHMENT_KIND
from ..server.kind import SERVER_KIND
from ..server.model import Server
from ..server.normalise import wanted_server
from ..server.read import FULL_SERVER, SERVER
from ..server.wanted import WantedServer
from ..volume.arguments import WantedVolume
from ..volume.kind import VOLUME_KIND
from ..volume.model import VOLUME, Volume
from .arguments import LISTS, UNMARKED
from .draft import Draft, item_of, with_problems
from .handover import MarkedAttachment, detaching, is_in_block_device
from .observe import MARKED_TYPES

# The list whose deletions each one waits for, since those could use it.
_GOES_AFTER = {
    "floating_ips": "instances",
    "ports": "floating_ips",
    "routers": "ports",
    "security_groups": "ports",
    "subnets": "routers",
    "networks": "subnets",
    "volumes": "instances",
    "server_groups": "instances",
    "key_pairs": "instances",
}


def _refused_ids(items: Iterable[Item]) -> set[str | None]:
    return {each.resource_id for item in items if item.is_due and item.plan.problems for each in item.plan.changes}


class PrunePlanner:
    """Adds the deletions to the draft, kind by kind, each after those that could use it."""

    def __init__(self, draft: Draft, attachments: Sequence[MarkedAttachment]) -> None:
        self._draft = draft
        self._deployment = deployment = draft.deployment
        self._attachments = [each for each in attachments if not (deployment.present and each.is_listed)]
        self._in_use = {resource.id for item in draft.items for resource in self._resources_of(item)}
        self._refused = _refused_ids(draft.items)
        self._stage = 0
        self._has_changes = self._is_after_changes = any(item.is_due for item in draft.items)
        self.unlisted: list[Item] = [item for item in draft.items if item.is_early and not item.goal.present]

    def plan_all(self) -> None:
        going = {name: self._going(name) for name in MARKED_TYPES}
        servers = {each.id for each in going["instances"]}
        for each in self._attachments:
            if each.server and each.server.id not in servers and not is_in_block_device(self._draft, each):
                self._detach(each, each.server)
        self._plan_servers(going["instances"])
        stages = {"instances": self._stage}
        for list_name, users in _GOES_AFTER.items():
            stages[list_name] = self._begin(stages[users])
            if list_name in UNMARKED:
                self._plan_unmarked(list_name)
            elif list_name == "volumes":
                self._plan_volumes(going["volumes"])
                self._plan_unmarking()
            else:
                ids = frozenset(each.id for each in going[list_name])
                for each in going[list_name]:
                    goal = Wanted({"id": each.id}, False, self._owner_of([each]), ids)
                    self._delete(list_name, each, goal)

    def _resources_of(self, item: Item) -> Sequence[Named]:
        """Return what an entry has found, which it may have by its id or its name and not by its mark."""
        return () if item.is_early else item.kind.find(self._draft.real, item.goal)

    def _is_listed(self, list_name: str, resource: Named) -> bool:
        """Return whether it has an entry. A volume that a server's entry has made counts as part of that."""
        is_servers = list_name == "volumes" and any(
            entry.list_name == "instances" for entry in self._draft.naming(list_name, resource)
        )
        return is_servers or resource.id in self._in_use or self._deployment.entry_of(list_name, resource) is not None

    def _going(self, list_name: str) -> list[Any]:
        marked = sorted(self._draft.inventory.marked[list_name], key=lambda each: (each.name, each.id))
        return [each for each in marked if not (self._deployment.present and self._is_listed(list_name, each))]

    def _owner_of(self, resources: Sequence[Named]) -> Owner:
        return replace(
            self._deployment.owner, adopts=False, renamed=tuple(each.id for each in resources), only_its_own=True
        )

    def _begin(self, after: int | None = None) -> int:
        """Start a stage of deletions that waits for the one before it, or for another. Return its number."""
        stage = self._stage + 1
        self._draft.needs["before", stage].update({("after", self._stage if after is None else after): None})
        self._draft.needs["after", stage]["before", stage] = None
        self._stage = stage
        self._is_after_changes |= self._has_changes
        return stage

    def _name_in_limit(self, server: Named) -> str:
        """Return the name by which limit means a server: its entry's, whatever it is called now."""
        return (self._deployment.entry_of("instances", server) or server).name

    def _is_held_back(self, server_name: str | None) -> bool:
        return self._deployment.limit is not None and server_name not in self._deployment.limit

    def _add(
        self,
        kind: Kind[Any, Any],
        goal: Any,
        is_listed: bool,
        server_name: str | None = None,
        problems: Iterable[str] = (),
        consents: frozenset[str] | None = None,
    ) -> None:
        draft = self._draft
        plan = draft.plan(kind, goal)
        if plan.is_settled:
            return
        # No other task can be meant to clear the way for a deletion that nobody has asked for.
        found = dict.fromkeys([*plan.problems, *(each.problem for each in plan.missing)])
        # What is only in use because its user is refused has no cause of its own.
        own = [each for each in found if self._refused.isdisjoint(re.findall(UUID_PATTERN, each))]
        plan = with_problems(replace(plan, problems=tuple(own), missing=()), problems)
        is_leftover = kind is SERVER_KIND and not goal.owner.renamed
        renew = (lambda outcomes: goal) if self._is_after_changes and not is_leftover else None
        item = item_of(
            kind, goal, plan, is_held_back=self._is_held_back(server_name), renew=renew, is_last=True, consents=consents
        )
        draft.needs[item.key]["before", self._stage] = draft.needs["after", self._stage][item.key] = None
        self.unlisted += [] if is_listed else [item]
        self._refused |= _refused_ids([item])
        self._has_changes |= item.is_due
        draft.add(item)

    def _delete(self, list_name: str, resource: Named, goal: Any) -> None:
        problems = self._draft.inventory.twin_problems(list_name, resource.owner_marks)
        if naming := self._deployment.present and self._draft.naming(list_name, resource):
            problems += (f"it is no longer listed, and {some(entry.key for entry in naming)} still names it",)
        server_name = self._name_in_limit(resource) if list_name == "instances" else None
        self._add(LISTS[list_name], goal, self._is_listed(list_name, resource), server_name, problems)

    def _detach(self, attachment: MarkedAttachment, server: Server) -> None:
        draft, goal = self._draft, detaching(self._draft, attachment)
        holder = self._deployment.entry_of("instances", server)
        if draft.catalog.get(SERVER, server.id):
            self._begin()  # One at a time, as each may disrupt its server.
            consents = holder.consents if holder else None
            self._add(ATTACHMENT_KIND, goal, attachment.is_listed, self._name_in_limit(server), (), consents)
        elif all(item.goal != goal for item in self.unlisted):  # A replace leaves it behind, and it still counts.
            self.unlisted.append(item_of(ATTACHMENT_KIND, goal, ATTACHMENT_KIND.plan(draft.real, goal, ())))

    def _plan_servers(self, servers: Sequence[Server]) -> None:
        deployment, draft = self._deployment, self._draft
        deletes_volumes = deployment.deletes_volumes and not self._is_held_back(None)
        volume_ids = frozenset(each.id for each in self._going("volumes") if deletes_volumes)

        def deletion(given: Arguments, found: Sequence[Server]) -> WantedServer:
            usable = {name: value for name, value in given.items() if not has_ref(value)}
            return replace(
                wanted_server(usable | {"state": "absent"}),
                owner=self._owner_of(found),
                not_leftovers=draft.not_leftovers,
                volumes_deleted_later=volume_ids,
            )

        self._begin()
        for mark in deployment.owner.deployments:  # Of servers whose deletion was interrupted.
            self._add(SERVER_KIND, deletion({"name": mark}, []), True)
        for lost in () if deployment.present else deployment.listed("instances"):  # And of those that were never built.
            if not (
                draft.inventory.with_marks("instances", lost.marks)
                or draft.real.search_any(FULL_SERVER, "name", [lost.name])
            ):
                self._add(SERVER_KIND, deletion({**lost.arguments, "id": None}, []), True, lost.name)
        self._begin()
        by_entry: dict[object, list[Server]] = defaultdict(list)
        for server in servers:  # The two halves of a replace go together.
            by_entry[server.owner_marks, entry_mark(server.name) in server.owner_marks or server.id].append(server)
        for found in by_entry.values():
            first = found[0]
            entry = self._deployment.entry_of("instances", first)
            found_by = {"name": first.name, "id": None if entry_mark(first.name) in first.owner_marks else first.id}
            self._delete("instances", first, deletion({**(entry.arguments if entry else {}), **found_by}, found))
            is_held_back = self._is_held_back(self._name_in_limit(first))
            for key in (key for server in found for key in server.volumes if not is_held_back):
                volume = draft.catalog.get(VOLUME, key)
                if volume and not (volume.devices or deployment.owner.owns(volume) or draft.naming("volumes", volume)):
                    self._keep("volumes", volume, "it does not have the deployment's mark")

    def _plan_volumes(self, volumes: Sequence[Volume]) -> None:
        draft = self._draft
        for volume in filter(None, (draft.catalog.get(VOLUME, each.id) for each in volumes)):
            if self._deployment.deletes_volumes:
                self._delete(
                    "volumes", volume, WantedVolume(id=volume.id, present=False, owner=self._owner_of([volume]))
                )
            else:
                self._keep("volumes", volume, "delete_volumes is not true")

    def _plan_unmarking(self) -> None:
        draft = self._draft
        for each in self._attachments:
            volume = draft.catalog.get(VOLUME, each.volume.id)
            holder = self._name_in_limit(each.server) if each.server else None
            is_held = holder and not is_in_block_device(draft, each) and self._is_held_back(holder)
            if volume and not (is_held or volume.status.startswith("error")):
                goal = WantedVolume(id=volume.id, dropped_marks=(each.key,))
                self._add(VOLUME_KIND, goal, True, holder)

    def _plan_unmarked(self, list_name: str) -> None:
        draft, kind = self._draft, LISTS[list_name]
        if self._deployment.present:
            return
        listed = set()
        for entry in self._deployment.listed(list_name):
            given = {name: value for name, value in entry.arguments.items() if not has_ref(value)}
            goal = kind.goal(given | {"state": "absent"})
            for resource in kind.find(draft.catalog, goal):
                listed.add(resource.id)
                if not self._is_named_after_it(resource):
                    self._keep(list_name, resource, "it is not named after the deployment")
                elif problems := draft.plan(kind, goal).problems or draft.plan(kind, kind.goal(given)).changes:
                    self._keep(
                        list_name,
                        resource,
                        problems[0] if isinstance(problems[0], str) else "it differs from its entry",
                    )
                else:
                    self._add(kind, goal, True)
        with contextlib.suppress(CloudError):  # This read only adds to remaining.
            for resource in draft.catalog.search(cast(NamedKind[Any], kind).of):
                if resource.id not in listed and self._is_named_after_it(resource):
                    self._keep(list_name, resource, "it cannot carry a mark, so it goes only if the task lists it")

    def _is_named_after_it(self, resource: Named) -> bool:
        return f"{resource.name}-".startswith(f"{self._deployment.name}-")

    def _keep(self, list_name: str, resource: Named, reason: str) -> None:
        self._draft.remaining.append(
            {"kind": LISTS[list_name].name, "id": resource.id, "name": resource.name, "reason": reason}
        )
