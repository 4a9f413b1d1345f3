"""What the planners of the things around a server refuse, and what they take for no change."""

import pytest

from ansible_collections.stackplan.compute.plugins.module_utils._core.owner import Owner, deployment_mark, entry_mark
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.security_group.model import (
    WHOLE_GROUP,
    SecurityGroup,
)
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.subnet.model import SUBNET_POOL, SubnetPool
from tests.support.model import Model
from tests.support.model_kinds import apply, plan
from tests.support.samples import public_key

MAC = "fa:16:3e:00:00:99"
NEW_SUBNET = {"name": "new", "network": "shop"}


def pools(*ends):
    return {"allocation_pools": [{"start": f"198.18.64.{start}", "end": f"198.18.64.{end}"} for start, end in ends]}


def via(next_hop, destination="198.18.99.0/24"):
    return [{"destination_cidr": destination, "next_hop": next_hop}]


@pytest.fixture
def model():
    model = Model()
    model.make(SUBNET_POOL, SubnetPool, "pool")
    apply(model, "network", name="shop", tags=["a", "b"])
    on_shop = {"network": "shop"}
    apply(model, "subnet", name="shop", **on_shop, cidr="198.18.64.0/24", **pools((10, 30)))
    apply(model, "subnet", name="second", **on_shop, cidr="198.18.65.0/24")
    apply(model, "subnet", name="island", **on_shop, cidr="2001:db8:1::/64", no_gateway=True)
    apply(model, "subnet", name="outside", network="backend", cidr="2001:db8:2::/64", ipv6_address_mode="slaac")
    apply(model, "subnet", name="twin", network="backend", cidr="198.18.64.0/25")
    apply(model, "router", name="shop", subnets=["shop"], external_network="public", routes=via("198.18.64.9"))
    addresses = {
        "fixed_ips": [{"ip_address": "198.18.64.20"}],
        "allowed_address_pairs": [{"ip_address": "198.18.64.8"}],
    }
    apply(model, "port", name="shop", **on_shop, **addresses, mac_address=MAC, security_groups=["web", "db"])
    apply(model, "floating_ip", name="shop", pool="public", address="198.19.0.9", port="shop")
    apply(model, "key_pair", name="shop", public_key=f"{public_key()} old comment")
    apply(model, "server_group", name="shop", policy="anti-affinity")
    return model


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        ("network", {"tags": "b, a, b"}),
        ("subnet", {"cidr": "198.18.64.7/255.255.255.0", "gateway_ip": "198.18.64.1", "no_gateway": False}),
        ("subnet", pools((21, 30), (10, 20))),
        ("subnet", {"name": "island", "cidr": "2001:DB8:1:0::/64", "ip_version": 6}),
        ("router", {"subnets": ["shop", "shop"], "routes": via("198.18.64.9", "198.18.99.1/24") * 2}),
        ("port", {"fixed_ips": [{"subnet": "shop"}], "mac_address": MAC.upper().replace(":", "-")}),
        ("port", {"security_groups": ["db", "web", "db"]}),
        ("port", {"allowed_address_pairs": [{"ip_address": "198.18.64.8/32", "mac_address": MAC}]}),
        ("floating_ip", {"name": None, "address": "198.19.0.9", "port": "shop", "fixed_ip": "198.18.64.20"}),
        ("key_pair", {"public_key": f"  {public_key()}\tnew comment\r\n"}),
        ("server_group", {"policies": ["Anti-Affinity"], "max_server_per_host": 1}),
        # The one with that name is on another network.
        ("subnet", {"name": "second", "network": "backend", "state": "absent"}),
        ("port", {"network": "backend", "state": "absent"}),
    ],
)
def test_no_change(model, kind, arguments):
    assert plan(model, kind, **{"name": "shop"} | arguments).is_settled


@pytest.mark.parametrize(
    ("kind", "arguments", "words"),
    [
        ("subnet", {"name": "new", "cidr": "198.18.70.0/24"}, "network is needed"),
        ("subnet", NEW_SUBNET, "cidr or subnetpool is needed"),
        ("subnet", NEW_SUBNET | {"cidr": "198.18.64.128/25"}, "overlaps 198.18.64.0/24"),
        ("subnet", NEW_SUBNET | {"cidr": "198.18.70.0/31"}, "too small for DHCP"),
        ("subnet", NEW_SUBNET | {"subnetpool": "pool", "ip_version": 6}, "has only IPv4 ranges"),
        ("subnet", NEW_SUBNET | {"subnetpool": "pool", "ipv6_ra_mode": "slaac"}, "not for an IPv4 subnet"),
        ("subnet", NEW_SUBNET | {"subnetpool": "pool"} | pools((5, 9)), "allocation_pools needs cidr"),
        ("subnet", pools((1, 30)), "leave out the gateway"),
        ("subnet", {"name": "second", "gateway_ip": "198.18.65.9"}, "leave out the gateway"),
        ("subnet", {"gateway_ip": "198.18.64.2"}, "while the router shop"),
        ("subnet", {"dns_nameservers": ["2001:db8::53"]}, "only IPv4 addresses"),
        ("subnet", {"name": "island", "no_gateway": False}, "give it one in gateway_ip"),
        ("subnet", {"name": "outside", "enable_dhcp": False}, "exclude enable_dhcp"),
        ("router", {"subnets": ["shop", "island"]}, "has no gateway_ip"),
        ("router", {"subnets": ["shop", "outside"]}, "has no ipv6_ra_mode"),
        ("router", {"subnets": ["shop", "twin"]}, "overlap"),
        ("router", {"name": "new", "subnets": ["shop"]}, "has the gateway address"),
        ("router", {"name": "new", "external_network": "backend"}, "not an external network"),
        ("router", {"name": "new", "subnets": ["second"], "routes": via("198.18.65.1")}, "router's own address"),
        ("router", {"routes": via("198.18.65.9")}, "none of the router's subnets"),
        ("router", {"external_network": "none"}, "floating IP 198.19.0.9"),
        ("port", {"name": "new", "network": "shop", "fixed_ips": [{"ip_address": "198.18.64.20"}]}, "in use by"),
        ("port", {"fixed_ips": [{"subnet": "second", "ip_address": "198.18.64.20"}]}, "not a usable address"),
        ("port", {"fixed_ips": [{"subnet": "shop"}, {"subnet": "twin"}]}, "on another network"),
        ("port", {"fixed_ips": [{"subnet": "second"}]}, "the floating IP 198.19.0.9 leads to"),
        ("port", {"port_security_enabled": False, "security_groups": ["web"]}, "need port security"),
        ("floating_ip", {"name": "new"}, "pool is needed"),
        ("floating_ip", {"name": "new", "pool": "backend"}, "not an external network"),
        ("floating_ip", {"name": "new", "pool": "public", "port": "shop"}, "already"),
        ("floating_ip", {"port": "shop", "fixed_ip": "198.18.64.21"}, "has no IPv4 address 198.18.64.21"),
        ("floating_ip", {"address": "198.19.0.8", "state": "absent"}, "has the address 198.19.0.9"),
        ("floating_ip", {"name": "gone", "address": "198.19.0.9", "state": "absent"}, "another name, shop"),
        ("key_pair", {"name": "new"}, "no private key is ever generated"),
        ("server_group", {"name": "new"}, "policy is needed"),
    ],
)
def test_refused(model, kind, arguments, words):
    (problem,) = plan(model, kind, **{"name": "shop"} | arguments).problems

    assert words in problem


def test_a_deployment_manages_the_rules_of_the_group_default_without_owning_it():
    model = Model()
    group = model.put(WHOLE_GROUP, SecurityGroup(model.only(WHOLE_GROUP, "default").id, "default"))
    owner = Owner((deployment_mark("shop"),), (entry_mark("default"),), adopts=True)

    planned = apply(model, "security_group", owner=owner, name="default", rules=[{"remote_group": "web"}])

    assert [change.field for change in planned.changes] == ["rules"]
    assert model.get(WHOLE_GROUP, group.id).marks == frozenset()


def test_a_new_port_is_flagged_if_its_network_has_no_port_security(model):
    apply(model, "network", name="shop", port_security_enabled=False)

    (creation,) = plan(model, "port", name="new", network="shop").changes

    assert creation.details == ("!! OPEN TO EVERYONE: its network has no port security",)
