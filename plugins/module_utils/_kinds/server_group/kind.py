"""The server group as a kind of the engine."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import ClassVar

from ..._arguments import values
from ..._arguments.common import CONSENT, ID, NAME, WRITING
from ..._arguments.option import Arguments, Option, Options
from ..._core.builder import PlanBuilder
from ..._core.catalog import Catalog
from ..._core.job import Job, Prediction
from ..._core.named import NamedKind, Wanted, refuse_fixed, refuse_in_use
from ..._core.plan import Step
from ..._json import Json
from ..._versions import HAS_GROUP_RULES
from ..server.read import SERVER
from .model import SERVER_GROUP, ServerGroup, parse_server_group

_POLICIES = ("affinity", "anti-affinity", "soft-affinity", "soft-anti-affinity")


def _policy(given: object) -> str:
    policy = (
        given[0] if isinstance(given, list) and len(given) == 1 else given
    )  # Terraform's policies is a list of one.
    if str(policy).strip().lower() not in _POLICIES:
        raise ValueError(f"must be one of {', '.join(_POLICIES)}, not {given!r}")
    return str(policy).strip().lower()


class ServerGroupKind(NamedKind[ServerGroup]):
    name = result_key = "server_group"
    of = SERVER_GROUP
    options: ClassVar[Options] = {
        **WRITING,
        **CONSENT,
        "name": NAME,
        "id": ID,
        "policy": Option("raw", aliases=("policies",), convert=_policy),
        "max_server_per_host": Option("int", convert=values.between(1)),
    }

    def check(self, arguments: Arguments) -> Iterator[str]:
        if "max_server_per_host" in arguments and arguments.get("policy", "anti-affinity") != "anti-affinity":
            yield "max_server_per_host is only for the policy anti-affinity"

    def request(self, builder: PlanBuilder, goal: Wanted) -> Json:
        policy, limit = goal.get("policy"), goal.get("max_server_per_host")
        if policy is None:
            builder.refuse("policy is needed to create a server group")
        if limit in (None, 1):
            return {"name": goal.key, "policies": [policy]}
        builder.require("nova", HAS_GROUP_RULES, "max_server_per_host")
        return {"name": goal.key, "policy": policy, "rules": {"max_server_per_host": limit}}

    def send_create(self, job: Job, request: Json) -> str:
        doing, version = f"create the server group {job.name}", HAS_GROUP_RULES if "rules" in request else None
        written = job.cloud.nova.write("POST", self.of.path, {"server_group": request}, doing, version)
        return str(written.body["server_group"]["id"])

    def predict_create(self, run: Prediction, new_id: str, request: Json) -> None:
        run.catalog.put(self.of, parse_server_group(request | {"id": new_id, "members": []}))

    def plan_update(self, builder: PlanBuilder, goal: Wanted, resource: ServerGroup) -> None:
        present = self.describe(builder.catalog, goal, resource)
        for argument in ("name", "policy", "max_server_per_host"):
            if goal.get(argument) not in (None, present[argument]):
                refuse_fixed(builder, argument, present[argument], goal.get(argument))

    def prepare_delete(self, builder: PlanBuilder, goal: Wanted, resource: ServerGroup) -> Sequence[Step]:
        servers = filter(None, (builder.catalog.get(SERVER, each) for each in resource.members))
        refuse_in_use(builder, (f"the server {server}" for server in servers), "delete those first")
        return ()

    def describe(self, catalog: Catalog, goal: Wanted, resource: ServerGroup) -> Json:
        limit = resource.max_server_per_host or (1 if resource.policy == "anti-affinity" else None)
        return asdict(resource) | {"max_server_per_host": limit, "region": catalog.region}


SERVER_GROUP_KIND = ServerGroupKind()
