"""Check all that a deployment would add against the project's quotas."""

from __future__ import annotations

from collections import Counter
from typing import Any

from ..._core.catalog import Catalog
from ..._core.resource import Question, ResourceType
from ..._errors import CloudError
from ..._json import Json
from ..floating_ip.model import FLOATING_IP
from ..network.model import NETWORK
from ..port.model import PORT
from ..quota import QUOTAS, headroom, taken_by_edits
from ..router.model import ROUTER
from ..security_group.model import WHOLE_GROUP
from ..subnet.model import SUBNET

_NEUTRON: dict[str, ResourceType[Any]] = {
    "network": NETWORK,
    "subnet": SUBNET,
    "router": ROUTER,
    "port": PORT,
    "floatingip": FLOATING_IP,
    "security_group": WHOLE_GROUP,
}
_NEUTRON_QUOTA: Question[None, Json] = Question(
    "Neutron's quota", lambda cloud, subject: cloud.neutron.get(f"/quotas/{cloud.project_id}/details")["quota"], {}
)


def _taken_from_neutron(catalog: Catalog) -> Counter[str]:
    taken: Counter[str] = Counter()
    for name, of in _NEUTRON.items():
        for edit in catalog.edits(of):
            for resource, sign in zip(edit, (-1, 1)):
                if resource and not catalog.is_stand_in(resource.id):
                    taken[name] += sign
                    taken["security_group_rule"] += sign * len(getattr(resource, "security_group_rules", ()))
    return taken


def quota_problems(before: Catalog, after: Catalog) -> tuple[list[str], bool]:
    """Return a problem for each quota that the changes between two catalogs exceed, and whether all could be read."""
    problems, is_verified = [], True
    earlier, taken = taken_by_edits(before), taken_by_edits(after)
    earlier.update(_taken_from_neutron(before))
    taken.update(_taken_from_neutron(after))
    needed = {name: amount - earlier[name] for name, amount in taken.items() if amount > earlier[name]}
    for service, names in (
        ("nova", QUOTAS["nova"]),
        ("cinder", QUOTAS["cinder"]),
        ("neutron", (*_NEUTRON, "security_group_rule")),
    ):
        if needed.keys().isdisjoint(names):
            continue
        try:
            left = _neutron_headroom(before, earlier) if service == "neutron" else headroom(before, service)
        except CloudError as error:
            if error.status not in (403, 404):
                raise
            left, is_verified = {}, False
        problems += [
            f"it needs {needed[name]} more of {service.capitalize()}'s quota for {name}, and {max(amount, 0)} are left"
            for name, amount in left.items()
            if name in needed and needed[name] > amount
        ]
    return problems, is_verified


def _neutron_headroom(catalog: Catalog, taken: Counter[str]) -> dict[str, int]:
    quotas = catalog.ask(_NEUTRON_QUOTA, None).items()
    return {name: each["limit"] - each["used"] - taken[name] for name, each in quotas if each["limit"] >= 0}
