"""What counts about each kind of thing in a census, without times, revisions and the order of lists."""

RULE = ("direction", "ethertype", "protocol", "port_range_min", "port_range_max", "remote_ip_prefix", "remote_group_id")


def _server_traits(found):
    # Nova gives no device to a volume that is attached to a shelved server.
    is_shelved = found["status"] == "SHELVED_OFFLOADED"
    return {
        **_pick(found, "name", "status", "description", "metadata", "key_name", "locked", "config_drive", "groups"),
        "flavor": found["flavor"]["original_name"],
        "image": found["image"] and found["image"]["id"],
        "zone": found["OS-EXT-AZ:availability_zone"],
        "tags": sorted(found["tags"]),
        "disks": sorted(each._replace(device="") for each in found["disks"]) if is_shelved else found["disks"],
    }


def _volume_traits(found):
    return {
        **_pick(found, "name", "size", "status", "description"),
        "metadata": {key: value for key, value in found["metadata"].items() if key != "attached_mode"},
        "servers": sorted(each["server_id"] for each in found["attachments"]),
    }


def _port_traits(found):
    return {
        **_pick(found, "name", "network_id", "description", "device_id", "mac_address", "admin_state_up"),
        **_pick(found, "port_security_enabled", "binding:vnic_type"),
        "pairs": sorted(each["ip_address"] for each in found["allowed_address_pairs"]),
        "addresses": sorted(each["ip_address"] for each in found["fixed_ips"]),
        "groups": sorted(found["security_groups"]),
        "tags": sorted(found["tags"]),
    }


def _floating_ip_traits(found):
    return {**_pick(found, "description", "port_id", "fixed_ip_address"), "tags": sorted(found["tags"])}


def _neutron_traits(found, *keys):
    return {**_pick(found, "name", "description", *keys), "tags": sorted(found["tags"])}


def _routes(listed):
    return sorted((each["destination"], each["nexthop"]) for each in listed)


def _network_traits(found):
    return _neutron_traits(found, "mtu", "port_security_enabled", "admin_state_up")


def _subnet_traits(found):
    return {
        **_neutron_traits(found, "network_id", "cidr", "gateway_ip", "dns_nameservers", "enable_dhcp"),
        **_pick(found, "subnetpool_id", "ipv6_address_mode", "ipv6_ra_mode"),
        "allocation_pools": sorted((each["start"], each["end"]) for each in found["allocation_pools"]),
        "host_routes": _routes(found["host_routes"]),
    }


def _router_traits(found):
    return {
        **_neutron_traits(found, "admin_state_up"),
        "external_network": (found["external_gateway_info"] or {}).get("network_id"),
        "subnets": sorted(found["subnets"]),
        "routes": _routes(found["routes"]),
    }


def _security_group_traits(found):
    """Rules are kept by id, so that one which was removed and added again counts as a difference."""
    rules = {each["id"]: _pick(each, *RULE, "description") for each in found["security_group_rules"]}
    return {**_neutron_traits(found, "stateful"), "rules": rules}


def _key_pair_traits(found):
    return _pick(found, "name", "public_key")


def _server_group_traits(found):
    return {
        **_pick(found, "name", "policy"),
        "max_server_per_host": found["rules"].get("max_server_per_host"),
        "members": sorted(found["members"]),
    }


TRAITS = {
    "servers": _server_traits,
    "volumes": _volume_traits,
    "ports": _port_traits,
    "floating_ips": _floating_ip_traits,
    "networks": _network_traits,
    "subnets": _subnet_traits,
    "routers": _router_traits,
    "security_groups": _security_group_traits,
    "key_pairs": _key_pair_traits,
    "server_groups": _server_group_traits,
}


def _pick(thing, *keys):
    return {key: thing[key] for key in keys}
