"""A security group and its rules as the cloud shows them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..._cloud.cloud import Cloud
from ..._core.resource import Filters, Question
from ..._errors import CloudError
from ..._json import Json
from ..neutron.model import BULK_FROM, NetworkResource, NeutronType, parse_plain

MADE_MARK = "sp1.made"  # This collection made the group, so a task's rules are its whole firewall.
DEFAULT_NAME = "default"


@dataclass(frozen=True)
class SecurityGroup(NetworkResource):
    stateful: bool = True
    security_group_rules: Sequence[Json] = ()  # Only WHOLE_GROUP reads them.


class _Groups(NeutronType[SecurityGroup]):
    def read(self, cloud: Cloud, filters: Filters) -> Sequence[Json]:
        if "remote_group_id" in filters:
            rules = cloud.neutron.list("/security-group-rules", "security_group_rules", filters)
            naming = {
                each["security_group_id"] for each in rules if each["remote_group_id"] == filters["remote_group_id"]
            }
            filters = {"id": sorted(naming)}
        return super().read(cloud, filters)

    def shared_among(self, cloud: Cloud, rows: Sequence[Json]) -> Sequence[Json]:
        # Older clouds do not say which are shared, and show a plain user no others.
        return [row for row in rows if row.get("shared", row["name"] != DEFAULT_NAME)]


WHOLE_GROUP = _Groups(
    "security group",
    partial(parse_plain, SecurityGroup),
    "neutron",
    "/security-groups",
    "security_groups",
    stand_in=lambda group_id, name, project_id: SecurityGroup(group_id, name),
    bulk_from=BULK_FROM,
    bulk_filters=("name",),
    filters={
        "remote_group_id": lambda group: {rule.get("remote_group_id") or "" for rule in group.security_group_rules}
    },
)
SECURITY_GROUP = replace(WHOLE_GROUP, query={"fields": ["id", "name", "project_id", "shared"]}, is_stable=True)


def _read_default_rules(cloud: Cloud, subject: None) -> Sequence[Json]:
    try:
        rows = cloud.neutron.list("/default-security-group-rules", "default_security_group_rules")
    except CloudError as error:
        if error.status in (403, 404):
            return USUAL_DEFAULT_RULES
        raise
    return [row for row in rows if row["used_in_non_default_sg"]]


USUAL_DEFAULT_RULES = [{"direction": "egress", "ethertype": each} for each in ("IPv4", "IPv6")]
DEFAULT_RULES: Question[None, Sequence[Json]] = Question("default rules", _read_default_rules, USUAL_DEFAULT_RULES)
