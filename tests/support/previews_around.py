"""Hold the preview and the arguments of a task on a thing around a server against what became of the cloud."""

import json

from tests.support.census import differences
from tests.support.outcomes import with_names
from tests.support.traits import RULE, TRAITS

# The argument behind each trait that has another name.
ARGUMENTS = {
    "addresses": "fixed_ips",
    "groups": "security_groups",
    "pairs": "allowed_address_pairs",
    "port_id": "port",
    "fixed_ip_address": "port",
}
LOST_WITH_PORT_SECURITY = {"groups": "security group", "pairs": "allowed address pair"}


def find(found, thing):
    """The thing's JSON in a census, or None. It has no namesake."""
    matches = [
        each
        for each in found[f"{thing.kind}s"].values()
        if each.get("name") == thing.name or f"sp1.name.{thing.name}" in each.get("tags", ())
    ]
    assert len(matches) < 2, matches
    return matches[0] if matches else None


def _is_told(difference, preview, own_id, names):
    """Whether the preview tells of what befell another thing than the task's own."""
    text, either = json.dumps(preview.changes), difference.before or difference.after
    if difference.kind == "ports" and difference.trait == "exists":  # A router's interface, which `subnets` shows.
        return either["device_id"] == own_id
    if difference.kind == "floating_ips" and ARGUMENTS.get(difference.trait) == "port":
        return difference.after is None and f"floating IP {names[difference.id]} is taken off" in text
    return difference.trait == "exists" and not difference.after and f"{difference.id}) is deleted" in text


def _list_disagreements(preview, then, now, names):
    """Each interface and rule that came or went is listed."""
    for side, mine, others in (("before", then, now), ("after", now, then)):
        listed = {
            field: [each[side] for each in preview.changes if each["field"] == field and each[side]]
            for field in ("subnets", "rules")
        }
        subnets = [names[each] for each in mine.get("subnets", ()) if each not in others["subnets"]]
        if sorted(subnets) != sorted(listed["subnets"]):
            yield f"{side}: the subnets {subnets}, and in the preview {listed['subnets']}"
        rules = [rule for key, rule in mine.get("rules", {}).items() if key not in others["rules"]]
        if len(rules) != sum(map(len, listed["rules"])):
            yield f"{side}: the rules {rules}, and in the preview {listed['rules']}"


def _edit_disagreements(preview, then, now, names):
    text, differing = json.dumps(preview.changes), {trait for trait in now if then[trait] != now[trait]}
    if "port_security_enabled" in preview.fields:
        for trait, words in LOST_WITH_PORT_SECURITY.items():
            is_told = all(f"loses the {words} {each}" in text for each in with_names(then.get(trait, []), names))
            if is_told and not now.get(trait) and ARGUMENTS[trait] not in preview.fields:
                differing.discard(trait)
    fields = {ARGUMENTS.get(trait, trait) for trait in differing}
    if fields != set(preview.fields):
        yield f"the preview has {preview.fields}, and in the cloud {sorted(fields)} changed"
    for change in preview.changes:
        field, shown = change["field"], (change["before"], change["after"])
        is_plain = field in ("description", "mtu", "gateway_ip") or isinstance(now.get(field), bool)
        if is_plain and shown != (then[field], now[field]):
            yield f"{field} went from {then[field]} to {now[field]}, and the preview has {shown}"
    yield from _list_disagreements(preview, then, now, names)


def assert_as_previewed(preview, thing, before, after, names):
    """Every difference between two censuses is in the preview, and the reverse."""
    old, new, traits = find(before, thing), find(after, thing), TRAITS[f"{thing.kind}s"]
    own_id, found = (old or new or {}).get("id"), differences(before, after)
    wrong = [
        f"not in the preview: {each}"
        for each in found
        if each.id != own_id and not _is_told(each, preview, own_id, names)
    ]
    details = [line for change in preview.changes for line in change["details"]]
    if old and new:
        assert old["id"] == new["id"]
        wrong += _edit_disagreements(preview, traits(old), traits(new), names)
    else:
        assert preview["action"] == ("create" if new else "delete" if old else "noop")
        others = {each.id for each in found if each.id != own_id}
        told = [line for line in details if line.endswith(("is deleted", "is deleted with it", "and kept"))]
        if old and len(told) != len(others):
            wrong.append(f"the preview has {told}, and in the cloud {others} changed")
    assert not wrong, "\n".join(wrong)


def _as_trait(argument, value):
    """An argument in the form of its trait, with names for ids."""
    if argument in ("routes", "host_routes", "allocation_pools"):
        return sorted(tuple(each.values()) for each in value)
    if argument in ("fixed_ips", "allowed_address_pairs"):
        return sorted(each["ip_address"] for each in value)
    return None if value == "none" else value


def _assert_rules(asked, present):
    def complete(rule):
        remote = rule.get("remote_ip_prefix", "")
        given = {"direction": "ingress", "ethertype": "IPv6" if ":" in remote else "IPv4", **rule}
        return tuple({**given, "remote_group_id": rule.get("remote_group")}.get(key) for key in RULE)

    listed = set(map(complete, asked.get("rules", ())))
    unlisted = {tuple(map(rule.get, RULE)) for rule in present} ^ listed
    assert not unlisted & listed, "a rule is missing"
    if asked.get("delete_default_rules"):
        assert [rule for rule in unlisted if rule[0] == "egress" and not any(rule[2:])] == []
    if "rules" in asked and asked.get("purge_rules", True):
        has_egress = asked.get("delete_default_rules") or any(rule[0] == "egress" for rule in listed)
        assert [rule for rule in unlisted if rule[0] == "ingress" or has_egress] == []


def assert_as_asked(asked, thing, raw, names):
    traits = with_names(TRAITS[f"{thing.kind}s"](raw), names)
    shown = {ARGUMENTS.get(trait, trait): value for trait, value in traits.items() if trait != "fixed_ip_address"}
    shown.update(
        network=traits.get("network_id"),
        pool=names.get(raw.get("floating_network_id")),
        subnets=sorted(traits.get("subnets", ())),
        tags=[tag for tag in traits.get("tags", ()) if not tag.startswith("sp1.")],
        max_server_per_host=traits.get("max_server_per_host") or 1,
    )
    plain = asked.keys() - {"rules", "purge_rules", "delete_default_rules"}
    assert {each: shown[each] for each in plain} == {each: _as_trait(each, asked[each]) for each in plain}
    if "rules" in traits:
        _assert_rules(asked, traits["rules"].values())
