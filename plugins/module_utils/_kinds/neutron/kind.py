"""What Neutron's kinds have in common: names, descriptions, tags, marks and the requests for them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

from ..._core.builder import PlanBuilder
from ..._core.catalog import Catalog, name_of
from ..._core.job import Job, Prediction
from ..._core.matching import refers_to
from ..._core.named import NamedKind, Wanted, refuse_fixed
from ..._core.owner import check_owner, marking, owner_marks
from ..._core.plan import Step, change, remainder
from ..._core.resource import Ref, ResourceType, ref_of
from ..._json import Json, without_nulls
from ..._unknown import KNOWN_AFTER_APPLY, is_unknown
from ..._wording import noun
from ..network.model import NETWORK
from ..port.model import Port
from ..subnet.model import Subnet
from .model import UNFINISHED, N, NetworkResource, with_attributes
from .steps import Retag, Update, merged_updates

P = TypeVar("P", Port, Subnet)


class NeutronKind(NamedKind[N]):
    """A kind of Neutron resource. A subclass adds its own attributes."""

    def attributes(self, builder: PlanBuilder, goal: Wanted) -> Json:
        """Return the kind's own attributes for a new resource. Those that are None are left out."""
        raise NotImplementedError

    def compare(self, builder: PlanBuilder, goal: Wanted, resource: N) -> None:
        """Add the differences in the kind's own attributes."""
        raise NotImplementedError

    def details(self, catalog: Catalog, goal: Wanted, resource: N) -> Json:
        """Return the kind's own part of a result."""
        raise NotImplementedError

    def free(self, builder: PlanBuilder, goal: Wanted, resource: N) -> Sequence[Step]:
        """Do the kind's own part of `prepare_delete`."""
        raise NotImplementedError

    def marks(self, goal: Wanted, resource: N | None) -> frozenset[str]:
        """Return the marks that the resource is to have. It is None if it is new."""
        present = resource.marks if resource else frozenset()
        return (present - owner_marks(present)) | goal.owner.marks if goal.owner else present

    def request(self, builder: PlanBuilder, goal: Wanted) -> Json:
        description = " ".join([UNFINISHED, *sorted(self.marks(goal, None))])
        return without_nulls({"name": goal.get("name"), "description": description} | self.attributes(builder, goal))

    def send_create(self, job: Job, request: Json) -> str:
        key, doing = self.of.key.removesuffix("s"), f"create the {self.of.label} {job.name}"
        return str(job.cloud.neutron.write("POST", self.of.path, {key: request}, doing).body[key]["id"])

    def send_update(self, job: Job, resource: N, attributes: Json) -> None:
        body, doing = {self.of.key.removesuffix("s"): attributes}, f"update the {self.of.label} {job.name}"
        job.cloud.neutron.write("PUT", f"{self.of.path}/{resource.id}", body, doing)

    def predict_update(self, run: Prediction, resource_id: str, attributes: Json) -> None:
        if resource := run.catalog.get(self.of, resource_id):
            run.catalog.put(self.of, with_attributes(resource, attributes))

    def is_unfinished(self, resource: N) -> bool:
        return resource.is_unfinished

    def describe(self, catalog: Catalog, goal: Wanted, resource: N) -> Json:
        return {
            "id": resource.id,
            "name": resource.name,
            "description": "" if resource.is_unfinished else resource.description,
            "tags": resource.users_tags,
            "project_id": resource.project_id or catalog.project_id,
            "region": catalog.region,
        } | self.details(catalog, goal, resource)

    def edit(
        self, builder: PlanBuilder, goal: Wanted, resource: N, shown: tuple[str, Any, Any], sent: Json, **cost: Any
    ) -> None:
        """Add a change that sets attributes, if its values differ. `shown` has its argument and those two values."""
        argument, before, after = shown
        if goal.get(argument) is not None and before != after:
            difference = change(argument, before, after, "update", goal.get(argument), **cost)
            builder.add(difference, Update(self, resource, sent))

    def edit_plain(self, builder: PlanBuilder, goal: Wanted, resource: N, argument: str, **cost: Any) -> None:
        """Compare an argument that has the name and the value of Neutron's attribute."""
        after = goal.get(argument)
        self.edit(builder, goal, resource, (argument, getattr(resource, argument), after), {argument: after}, **cost)

    def compare_name(self, builder: PlanBuilder, goal: Wanted, resource: N) -> None:
        self.edit_plain(builder, goal, resource, "name")

    def plan_update(self, builder: PlanBuilder, goal: Wanted, resource: N) -> None:
        self._compare_tags(builder, goal, resource)
        self.compare_name(builder, goal, resource)
        self.compare(builder, goal, resource)
        if resource.is_unfinished:
            description = goal.get("description") or ""
            finish = change("description", "(being made)", description, "update", description)
            builder.add(finish, Update(self, resource, {"description": description}))
            builder.changes = [replace(each, part_of=remainder(goal), removes=()) for each in builder.changes]
        else:
            self.edit_plain(builder, goal, resource, "description")
        builder.steps = merged_updates(builder.steps)
        if builder.changes:
            _check_is_ours(builder, resource)
        if goal.owner and not builder.problems:
            check_owner(builder, goal.owner, resource)

    def prepare_delete(self, builder: PlanBuilder, goal: Wanted, resource: N) -> Sequence[Step]:
        _check_is_ours(builder, resource)
        check_owner(builder, goal.owner, resource)
        return self.free(builder, goal, resource)

    def _compare_tags(self, builder: PlanBuilder, goal: Wanted, resource: N) -> None:
        marks, users = self.marks(goal, resource), resource.users_tags
        listed = users if goal.get("tags") is None else sorted(goal.get("tags"))
        if goal.owner and resource.owner_marks != goal.owner.marks:
            builder.add(marking(goal.owner, resource))
        if listed != users:
            removes = tuple(("tag", resource.id, tag) for tag in users if tag not in listed)
            builder.add(change("tags", users, listed, "update", listed, removes=removes))
        present, wanted = frozenset(resource.tags), marks.union(listed)
        if present != wanted:
            builder.steps.append(("tags", Retag(self.of, resource.id, wanted - present, present - wanted)))


def _check_is_ours(builder: PlanBuilder, resource: NetworkResource) -> None:
    if resource.project_id not in ("", builder.catalog.project_id):
        builder.refuse(f"{resource} belongs to another project ({resource.project_id}), so it can only be referred to")
    elif resource.is_own:
        builder.refuse(f"{resource} was made for a server's network entry, and is changed and deleted with that")


def compare_reference(
    builder: PlanBuilder, goal: Wanted, argument: str, of: ResourceType[Any], present_id: str | None
) -> None:
    """Refuse another value for a reference that cannot change."""
    ref = ref_of(goal.get(argument))
    if ref is None or (present_id and refers_to(builder.catalog, of, ref, present_id)):
        return
    if builder.find(of, ref, argument) and not is_unknown(present_id):
        refuse_fixed(builder, argument, name_of(builder.catalog, of, present_id) or present_id, ref.value)


def on_listed_network(catalog: Catalog, goal: Wanted, found: Sequence[P]) -> Sequence[P]:
    """Return those of the namesakes that are on the task's network. One on another network is never deleted for it."""
    network = ref_of(goal.get("network"))
    if network is None or goal.get("id") or goal.owner or (goal.present and len(found) < 2):
        return found
    on_it = [each for each in found if refers_to(catalog, NETWORK, network, each.network_id)]
    return on_it or (found if goal.present else ())


def required_id(builder: PlanBuilder, goal: Wanted, argument: str, of: ResourceType[Any]) -> str:
    """Return the id of what a new resource must refer to."""
    if goal.get(argument) is None:
        builder.refuse(f"{argument} is needed to create a {noun(builder.kind)}")
        return KNOWN_AFTER_APPLY
    return builder.find_id(of, Ref(goal.get(argument)), argument)
