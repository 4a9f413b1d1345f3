"""The steps on the rules of a security group."""

from __future__ import annotations

from dataclasses import dataclass

from ..._core.job import Job, Prediction
from ..._core.plan import Step
from ..._wording import counted
from .model import WHOLE_GROUP
from .rules import Rule, parse_rule


@dataclass(frozen=True)
class AddRules(Step):
    """Add rules in one request, which Neutron carries out whole or not at all."""

    group_id: str
    rules: tuple[Rule, ...]

    def apply(self, job: Job) -> None:
        body = {"security_group_rules": [rule.as_json() | {"security_group_id": self.group_id} for rule in self.rules]}
        job.cloud.neutron.write(
            "POST", "/security-group-rules", body, f"add {counted(len(self.rules), 'rule')} to {job.name}"
        )

    def predict(self, run: Prediction) -> None:
        if group := run.catalog.get(WHOLE_GROUP, self.group_id):
            rules = [*group.security_group_rules, *(rule.as_json() for rule in self.rules)]
            run.catalog.edit(WHOLE_GROUP, group.id, security_group_rules=rules)


@dataclass(frozen=True)
class RemoveRules(Step):
    group_id: str
    rules: tuple[Rule, ...]

    def apply(self, job: Job) -> None:
        for rule in self.rules:
            job.cloud.neutron.write(
                "DELETE", f"/security-group-rules/{rule.id}", None, f"remove the rule {rule.shown()}"
            )

    def predict(self, run: Prediction) -> None:
        removed = set(self.rules)
        if group := run.catalog.get(WHOLE_GROUP, self.group_id):
            kept = [raw for raw in group.security_group_rules if parse_rule(raw) not in removed]
            run.catalog.edit(WHOLE_GROUP, group.id, security_group_rules=kept)
