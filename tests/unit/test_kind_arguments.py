"""Bad input for the things around a server is one error, before the cloud is asked anything."""

import pytest

from ansible_collections.stackplan.compute.plugins.module_utils._errors import ArgumentError
from tests.support.model_kinds import validated
from tests.support.samples import public_key

SSH = {"protocol": "tcp", "ports": 22, "remote_ip_prefix": "198.18.0.0/24"}
V4, V6 = {"cidr": "198.18.64.0/24"}, {"cidr": "2001:db8:1::/64"}
PRIVATE_KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nc2VzYW1l\n-----END OPENSSH PRIVATE KEY-----"


def pools(*ends):
    return V4 | {"allocation_pools": [{"start": f"198.18.{start}", "end": f"198.18.{end}"} for start, end in ends]}


def route(destination, next_hop):
    return [{"destination_cidr": destination, "next_hop": next_hop}]


BAD_RULES = [
    *((SSH | {name: blank}, f"{name} is blank") for name in SSH for blank in (None, "", " ")),
    ({"direction": "egress", "remote_ip_prefix": None}, "remote_ip_prefix is blank"),
    ({"direction": "egress", "remote_group": ""}, "remote_group is blank"),
    (SSH | {"direction": ""}, "direction is blank"),
    (SSH | {"ports": [22, None]}, "ports[1] is blank"),
    (SSH | {"remote_ip_prefix": ["198.18.0.1", ""]}, "remote_ip_prefix[1] is blank"),
    ({"protocol": "tcp", "remote_group": "web", "port_range_min": None}, "port_range_min is blank"),
    (None, "rules[0] is blank"),
    ("ssh", "must be a dictionary"),
    ({}, "needs remote_ip_prefix or remote_group"),
    ({"protocol": "tcp", "ports": 22}, "needs remote_ip_prefix or remote_group"),
    (SSH | {"remote_group": "web"}, "exclude each other"),
    (SSH | {"port_range_min": 1, "port_range_max": 2}, "exclude each other"),
    (SSH | {"ports": "90-80"}, "ends before it starts"),
    (SSH | {"ports": 0}, "from 1 to 65535"),
    (SSH | {"ports": "1-65536"}, "from 1 to 65535"),
    (SSH | {"ports": "ssh"}, "must be a port"),
    (SSH | {"ports": True}, "quote it"),
    (SSH | {"protocol": "tpc"}, "must be any, a number"),
    (SSH | {"protocol": 256}, "must be any, a number"),
    (SSH | {"protocol": "any"}, "needs a protocol that has them"),
    (SSH | {"protocol": "icmp"}, "needs a protocol that has them"),
    (SSH | {"direction": "in"}, "ingress, egress"),
    (SSH | {"remote_ip_prefix": "198.18.0.0/33"}, "CIDR range"),
    (SSH | {"remote_ip_prefix": "198.18.0/24"}, "CIDR range"),
    (SSH | {"ethertype": "IPv6"}, "other version"),
    (SSH | {"ethertype": "ip"}, "IPv4 or IPv6"),
    ({"remote_group": "web", "ports": 22}, "needs a protocol that has them"),
    ({"remote_group": "web", "protocol": "tcp", "port_range_min": 22}, "needs both"),
    ({"remote_group": "web", "protocol": "tcp", "port_range_min": 22, "port_range_max": "x"}, "whole number"),
    ({"remote_group": "web", "protocol": "udp", "port_range_min": 9, "port_range_max": 8}, "ends before it starts"),
    ({"remote_group": "web", "protocol": "icmp", "port_range_max": 0}, "ICMP type"),
    ({"remote_group": "web", "protocol": "icmp", "port_range_min": 256}, "ICMP type"),
    ({"remote_ip_prefix": "0.0.0.0/0", "protocol": "ipv6-icmp"}, "which IPv4 does not have"),
]
BAD = {
    "security_group": [
        *(({"rules": [rule]}, words) for rule, words in BAD_RULES),
        ({"rules": None}, "rules is blank"),
        ({"name": "Default"}, "takes for default"),
        ({"rules": [SSH | {"ports": list(range(1, 1001)), "remote_ip_prefix": ["::1"]}] * 11}, "11000 rules"),
    ],
    "network": [
        ({"name": ""}, "name or id is required"),
        ({"id": "shop"}, "must be a UUID"),
        ({"mtu": 10}, "at least 68"),
        ({"tags": ["sp1.made"]}, "reserved"),
        ({"tags": ["a/b"]}, "without /"),
        ({"tags": list(map(str, range(46)))}, "the limit is 45"),
        ({"description": "Being made by stackplan.compute: sp1.made"}, "reserved"),
    ],
    "subnet": [
        ({"network": "", "state": "absent"}, "network is blank"),
        ({"cidr": "198.18.64.0"}, "CIDR range"),
        ({"cidr": "198.18.640.0/24"}, "CIDR range"),
        ({"ip_version": 5}, "4 or 6"),
        (V4 | {"ip_version": 6}, "is an IPv4 range"),
        (V4 | {"prefix_length": 24}, "exclude each other"),
        (V4 | {"gateway_ip": "198.18.64.1", "no_gateway": True}, "exclude each other"),
        (V4 | {"gateway_ip": "198.18.65.1"}, "is outside"),
        (V4 | {"gateway_ip": "198.18.64.255"}, "cannot be the gateway"),
        (V4 | {"gateway_ip": "2001:db8::1"}, "cannot be the gateway"),
        (V4 | {"dns_nameservers": ["dns.example"]}, "address"),
        (V4 | {"dns_nameservers": ["2001:db8::53"]}, "only IPv4 addresses"),
        (V4 | {"host_routes": route("::/0", "2001:db8::1")}, "not an IPv4 route"),
        (V4 | {"host_routes": route("::/0", "198.18.64.1")}, "mixes IPv4 and IPv6"),
        (V4 | {"ipv6_ra_mode": "slaac"}, "not for an IPv4 subnet"),
        ({"cidr": "198.18.64.0/31", "enable_dhcp": True}, "too small for DHCP"),
        (pools(("64.9", "65.9")), "outside the usable addresses"),
        (pools(("64.0", "64.9")), "outside the usable addresses"),
        (pools(("64.9", "64.5")), "ends before it starts"),
        (pools(("64.5", "64.9"), ("64.9", "64.20")), "overlap"),
        (pools(("64.5", "64.9")) | {"gateway_ip": "198.18.64.7"}, "leave out the gateway"),
        (V4 | {"allocation_pools": [{"start": "198.18.64.5"}]}, "end is required"),
        (V6 | {"ipv6_ra_mode": "slaac", "ipv6_address_mode": "dhcpv6-stateful"}, "must be the same"),
        (V6 | {"ipv6_ra_mode": "slaac", "enable_dhcp": False}, "exclude enable_dhcp"),
        ({"cidr": "2001:db8::/48", "ipv6_address_mode": "slaac"}, "/64"),
        ({"subnetpool": "pool", "prefix_length": 48, "ipv6_address_mode": "slaac"}, "/64"),
    ],
    "router": [
        ({"subnets": None}, "subnets is blank"),
        ({"subnets": ["shop", ""]}, "subnets[1] is blank"),
        ({"routes": route("198.18.0.0/24", "2001:db8::1")}, "mixes IPv4 and IPv6"),
        ({"routes": route("198.18.0.0/24", "198.18.1.0/24")}, "address"),
        ({"routes": [{"next_hop": "198.18.0.1"}]}, "destination_cidr is required"),
    ],
    "port": [
        ({"security_groups": ""}, "security_groups is blank"),
        ({"fixed_ips": [{}]}, "needs subnet or ip_address"),
        ({"fixed_ips": [{"ip_address": "198.18.0.300"}]}, "IPv4 address"),
        ({"fixed_ips": [{"ip_address": "2001:db8::1"}, {"ip_address": "2001:DB8:0::1"}]}, "more than once"),
        ({"allowed_address_pairs": [{"ip_address": "vip"}]}, "CIDR range"),
        ({"mac_address": "fa:16:3e"}, "MAC address"),
        ({"vnic_type": "fast"}, "must be one of"),
    ],
    "floating_ip": [
        ({"name": None}, "name or id or address is required"),
        ({"name": "198.19.0.5"}, "give an address as address"),
        ({"name": "None"}, "for none"),
        ({"address": "2001:db8::1"}, "IPv4 address"),
        ({"fixed_ip": "198.18.0.5"}, "fixed_ip needs port"),
        ({"fixed_ip": "198.18.0.5", "port": "none"}, "fixed_ip needs port"),
    ],
    "key_pair": [
        ({"name": None}, "name is required"),
        ({"name": "a/b"}, "letters, digits"),
        ({"public_key": PRIVATE_KEY}, "is a private key"),
        ({"public_key": "~/.ssh/id_ed25519.pub"}, "not a path"),
        ({"public_key": public_key()[:-8]}, "not a whole"),
        ({"public_key": public_key().replace("ssh-ed25519", "ssh-rsa")}, "not a whole"),
        ({"public_key": f"{public_key(1)}\n{public_key(2)}"}, "several lines"),
        ({"public_key": "-----BEGIN PUBLIC KEY-----"}, "ssh-keygen -i"),
    ],
    "server_group": [
        ({"policy": "spread"}, "must be one of"),
        ({"policies": ["affinity", "anti-affinity"]}, "must be one of"),
        ({"policy": "affinity", "max_server_per_host": 2}, "only for the policy anti-affinity"),
        ({"max_server_per_host": 0}, "at least 1"),
    ],
}


@pytest.mark.parametrize(("kind", "arguments", "words"), [(kind, *case) for kind in BAD for case in BAD[kind]])
def test_bad_input_is_one_problem(kind, arguments, words):
    with pytest.raises(ArgumentError) as caught:
        validated(kind, {"name": "shop"} | arguments)

    (problem,) = str(caught.value).replace("; everyone is", ", everyone is").split("; ")
    assert words in problem
    assert "c2VzYW1l" not in problem
