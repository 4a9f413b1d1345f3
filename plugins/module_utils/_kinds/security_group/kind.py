"""The security group as a kind of the engine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..._arguments.values import is_uuid
from ..._core.builder import PlanBuilder
from ..._core.catalog import Catalog, name_of
from ..._core.diff import OPENS
from ..._core.job import Prediction
from ..._core.named import Wanted, refuse_in_use
from ..._core.plan import Step, change
from ..._core.resource import Ref, id_of
from ..._json import Json
from ..._wording import some
from ..neutron.kind import NeutronKind
from ..neutron.model import with_attributes
from ..neutron.users import users_of
from ..port.model import PORT
from .arguments import GROUP_OPTIONS, group_problems
from .model import DEFAULT_NAME, DEFAULT_RULES, MADE_MARK, SECURITY_GROUP, WHOLE_GROUP, SecurityGroup
from .rules import Rule, listed_rules, parse_rule
from .steps import AddRules, RemoveRules


class SecurityGroupKind(NeutronKind[SecurityGroup]):
    name = result_key = "security_group"
    of = WHOLE_GROUP
    options = GROUP_OPTIONS
    check = staticmethod(group_problems)

    def marks(self, goal: Wanted, resource: SecurityGroup | None) -> frozenset[str]:
        return super().marks(goal, resource) | (frozenset() if resource else {MADE_MARK})

    def opens(self, goal: Wanted) -> bool:
        return any(rule.opens for rule in listed_rules(goal.get("rules") or (), str))

    def shown(self, goal: Wanted) -> Json:
        rules = [_flagged(rule, rule.shown()) for rule in listed_rules(goal.get("rules") or (), str)]
        shown = {name: value for name, value in super().shown(goal).items() if name not in ("rules", "purge_rules")}
        is_closed = goal.get("delete_default_rules") or (_lists_egress(goal) and goal.get("purge_rules") is not False)
        return shown | {"rules": rules, "egress": "only what the rules allow" if is_closed else "the cloud's default"}

    def attributes(self, builder: PlanBuilder, goal: Wanted) -> Json:
        return {"stateful": False if goal.get("stateful") is False else None}  # Older clouds have only stateful ones.

    def predict_create(self, run: Prediction, new_id: str, request: Json) -> None:
        rules = [
            rule
            | {
                "id": "",
                "remote_group_id": new_id if rule.get("remote_group_id") == "PARENT" else rule.get("remote_group_id"),
            }
            for rule in run.catalog.ask(DEFAULT_RULES, None)
        ]
        run.catalog.put(self.of, with_attributes(SecurityGroup(new_id, "", security_group_rules=rules), request))

    def plan_update(self, builder: PlanBuilder, goal: Wanted, resource: SecurityGroup) -> None:
        is_default = resource.name == DEFAULT_NAME  # Its rules can be managed, and it is never owned.
        super().plan_update(builder, replace(goal, owner=None) if is_default else goal, resource)

    def compare(self, builder: PlanBuilder, goal: Wanted, resource: SecurityGroup) -> None:
        if DEFAULT_NAME in (resource.name, goal.get("name")) and goal.get("name") not in (None, resource.name):
            builder.refuse("name: the group default cannot be renamed, and no other can take its name")
        if goal.get("stateful") not in (None, resource.stateful):
            refuse_in_use(
                builder, _users(builder.catalog, resource), "stateful can only change while no port has the group"
            )
        self.edit_plain(builder, goal, resource, "stateful")
        _compare_rules(builder, goal, resource)

    def free(self, builder: PlanBuilder, goal: Wanted, resource: SecurityGroup) -> Sequence[Step]:
        if resource.name == DEFAULT_NAME:
            builder.refuse("the group default is never deleted")
            return ()
        refuse_in_use(builder, _users(builder.catalog, resource), "take the group off those first")
        naming = [  # Neutron would delete these rules without a word.
            f"the rule {rule.shown(resource.name)} of the group {group}"
            for group in builder.catalog.search(WHOLE_GROUP, remote_group_id=resource.id)
            for rule in map(parse_rule, group.security_group_rules)
            if rule.remote == resource.id and group.id != resource.id and group.id not in goal.going
        ]
        refuse_in_use(builder, naming, "remove that rule first")
        return ()

    def details(self, catalog: Catalog, goal: Wanted, resource: SecurityGroup) -> Json:
        rules = sorted(map(parse_rule, resource.security_group_rules), key=Rule.shown)
        blank = dict.fromkeys(("port_range_min", "port_range_max", "remote_ip_prefix", "remote_group_id"))
        return {
            "stateful": resource.stateful,
            "rules": [
                blank | rule.as_json() | {"protocol": rule.protocol_name, "description": rule.description or ""}
                for rule in rules
            ],
        }


def _users(catalog: Catalog, group: SecurityGroup) -> list[str]:
    return users_of(catalog, catalog.search(PORT, security_groups=group.id))


def _lists_egress(goal: Wanted) -> bool:
    return any(entry.get("direction") == "egress" for entry in goal.get("rules") or ())


def _flagged(rule: Rule, text: str) -> str:
    return f"{text} {OPENS}" if rule.opens else text


def _compare_rules(builder: PlanBuilder, goal: Wanted, group: SecurityGroup) -> None:
    """Plan to add the rules that the group lacks, and only then to remove those that it is not to have."""

    def group_id(given: str) -> str:
        if given in (group.id, goal.get("name") or group.name):
            return group.id
        if given == group.name:  # It is about to lose that name, so the rule means another group.
            others = [each.id for each in builder.catalog.search(SECURITY_GROUP, name=given) if each.id != group.id]
            if len(others) != 1:
                builder.refuse(f"rules: {given} is the name that this group is losing: give the new name, or an id")
            return others[0] if others else group.id
        return id_of(builder.find(SECURITY_GROUP, Ref(given), "rules")) or given

    def shown(rule: Rule) -> str:
        is_group = rule.remote_key == "remote_group_id" and is_uuid(rule.remote)
        return rule.shown(name_of(builder.catalog, SECURITY_GROUP, rule.remote) if is_group else None)

    listed = listed_rules(goal.get("rules") or (), group_id)
    present = list(map(parse_rule, group.security_group_rules))
    descriptions = {rule: rule.description or "" for rule in present}
    added = tuple(rule for rule in listed if rule not in descriptions)
    if any(rule in descriptions and rule.description not in (None, descriptions[rule]) for rule in listed):
        builder.unverified.append("rules")
        builder.warn("a rule has another description than in the task, and keeps it, since Neutron cannot edit a rule")

    kept, drops_defaults = set(listed), goal.get("delete_default_rules")
    directions = ["ingress", *(["egress"] if drops_defaults or _lists_egress(goal) else [])]
    unlisted = [rule for rule in present if rule not in kept]
    removed = [rule for rule in unlisted if drops_defaults and rule.is_default]
    if goal.get("rules") is not None:
        others = [
            rule for rule in unlisted if rule.direction in directions and not (drops_defaults and rule.is_default)
        ]
        purges = MADE_MARK in group.marks if goal.get("purge_rules") is None else goal.get("purge_rules")
        removed += others if purges else []
        if others and not purges and goal.get("purge_rules") is None:
            builder.refuse(
                f"another tool made it, and it has unlisted rules ({some(map(shown, others), 5)}). "
                "Set purge_rules to true to remove them, or to false to keep them"
            )

    covered = {name: goal.get(name) for name in ("rules", "delete_default_rules")}
    if added:
        after = [_flagged(rule, shown(rule)) for rule in added]
        # Each needs its own approval, so that a port which someone has closed since the review stays closed.
        openings = tuple(("opening", group.id, rule.traffic, rule.remote) for rule in added if rule.opens)
        addition = change("rules", [], after, "update", covered, effect="", opens=bool(openings), removes=openings)
        builder.add(addition, AddRules(group.id, added))
    if removed:
        removes = tuple(("rule", group.id, rule.traffic, rule.remote) for rule in removed)
        removal = change("rules", list(map(shown, removed)), [], "update", covered, effect="", removes=removes)
        builder.add(removal, RemoveRules(group.id, tuple(removed)))


SECURITY_GROUP_KIND = SecurityGroupKind()
