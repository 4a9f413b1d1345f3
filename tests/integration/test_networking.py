"""Networks, subnets, routers, ports and floating IPs with no server on them."""

import ipaddress
import json
import threading

import pytest

from tests.support.results import sentence, told
from tests.support.sequences import Result, assert_runs_as_previewed, preview_all, with_results

CIDR = "198.18.64.0/24"


def read(cloud, kind, result):
    key = kind.replace("_ip", "ip")
    return (cloud.neutron.find(f"/{key}s/{result[kind]['id']}") or {}).get(key)


def via(next_hop):
    return [{"destination_cidr": "198.18.99.0/24", "next_hop": next_hop}]


def test_a_network_is_edited_in_place_and_goes_with_the_subnets_that_its_plan_lists(tasks, cloud, name):
    made = cloud.create_network(name)
    network = tasks.network.using(id=made["id"])

    found = read(cloud, "network", network.converge(name=f"{name}.new", mtu=1400, tags=["a b", "c=d:e.f"]))

    assert (found["name"], found["mtu"], sorted(found["tags"])) == (f"{name}.new", 1400, ["a b", "c=d:e.f"])
    for tags in (["é"], ["a.json"], ["..", "50%", "a?b#c"], []):
        assert sorted(read(cloud, "network", network(tags=tags))["tags"]) == tags
    port = cloud.create_port(made)
    sentence(network.refused(state="absent"), f"the port {port['name']}")
    cloud.neutron.delete(f"/ports/{port['id']}")
    assert f"subnet {name}-0" in told(network(state="absent"))
    assert cloud.neutron.find(f"/subnets/{made['subnets'][0]}") is None


@pytest.mark.slow
def test_a_full_set_of_tags_is_exchanged(tasks, cloud, name):
    tasks.network(name=name, tags=[f"old{number}" for number in range(45)])

    tasks.network(name=name, tags=list("abcdefgh"))

    assert sorted(cloud.network(name)["tags"]) == list("abcdefgh")


def test_a_subnet_is_edited_in_one_request_and_emptied_again(tasks, cloud, name):
    cloud.create_network(name, cidrs=())
    subnet = tasks.subnet.using(name=name, network=name, cidr=CIDR)
    preview, made = subnet.check(), subnet()
    assert preview["subnet"] | {"id": ""} == made["subnet"] | {"id": ""}
    edit = {
        "gateway_ip": "198.18.64.254",
        "allocation_pools": [{"start": "198.18.64.1", "end": "198.18.64.99"}],
        "dns_nameservers": ["198.18.64.3", "198.18.64.2"],
    }

    result = subnet.converge(**edit, host_routes=via("198.18.64.9"))

    assert len(result.writes) == 1
    assert read(cloud, "subnet", made).items() >= edit.items()
    subnet(no_gateway=True, dns_nameservers=[], host_routes=[], allocation_pools=[], enable_dhcp=False)
    assert not any(map(read(cloud, "subnet", made).get, [*edit, "host_routes", "enable_dhcp"]))


def test_a_namesake_on_another_network_is_not_deleted(tasks, cloud, name):
    first, second = (cloud.create_network() for _ in range(2))
    ports = [cloud.create_port(each, name) for each in (first, second)]
    sentence(tasks.port.refused(name=name, state="absent"), "matches 2 ports")
    absent = tasks.port.using(name=name, network=first["name"], state="absent")

    absent.converge()

    assert [bool(cloud.port(each)) for each in ports] == [False, True]


def test_address_pairs_follow_a_new_mac(tasks, admin, name):
    pair, mac = {"ip_address": "198.18.64.0/28"}, {"mac_address": "fa:16:3e:00:00:99"}
    port = tasks.port.using(
        cloud="admin", name=name, network=admin.create_network()["id"], allowed_address_pairs=[pair]
    )
    port()

    result = port(**mac)  # By default, only an admin may.

    assert read(admin, "port", result)["allowed_address_pairs"] == [pair | mac]


def test_a_run_waits_for_a_rivals_copy_to_go(tasks, cloud, name):
    own, copy = (cloud.create_network(name, cidrs=(), description="Being made by stackplan.compute:") for _ in range(2))
    rival = threading.Timer(1, cloud.neutron.delete, [f"/networks/{copy['id']}"])
    rival.start()

    result = tasks.network(name=name, timeout=20)

    rival.join()
    assert (result["network"]["id"], cloud.network(name)["description"]) == (own["id"], "")


def test_a_port_is_edited_in_place(tasks, cloud, name):
    pairs = [{"ip_address": "198.18.16.0/28"}]
    port = tasks.port.using(name=name, network="backend")
    made = port(security_groups=["web"], allowed_address_pairs=pairs)
    address = cloud.free_ip("backend")

    port.converge(fixed_ips=[{"ip_address": address}])

    assert [each["ip_address"] for each in read(cloud, "port", made)["fixed_ips"]] == [address]
    opened = port(port_security_enabled=False)
    assert "OPEN TO EVERYONE" in opened.diff
    assert "loses the security group web" in opened.diff
    port(port_security_enabled=True, security_groups=["db"])
    assert read(cloud, "port", made)["security_groups"] == [cloud.security_group("db")["id"]]


@pytest.mark.slow
def test_a_router_moves_its_routes_with_its_subnets_and_lists_the_ports_that_go(tasks, cloud, name):
    network = cloud.create_network(name, cidrs=(CIDR, "198.18.65.0/24", "198.18.66.0/24"))
    router = tasks.router.using(name=name)
    made = router.converge(subnets=[f"{name}-0"], routes=via("198.18.64.9"))
    sentence(router.refused(subnets=[f"{name}-1"]), "198.18.64.9", "none of the router's subnets")
    sentence(tasks.subnet.refused(name=f"{name}-0", state="absent"), f"the router {name}")

    router.converge(subnets=[f"{name}-1"], routes=via("198.18.65.9"), external_network="public")

    assert [each["nexthop"] for each in read(cloud, "router", made)["routes"]] == ["198.18.65.9"]
    port = cloud.create_port(network, fixed_ips=[{"subnet_id": network["subnets"][2]}])
    cloud.neutron.put(f"/routers/{made['router']['id']}/add_router_interface", {"port_id": port["id"]})
    assert port["name"] in told(router.check(subnets=[f"{name}-1"]))
    deleted = told(router.converge(state="absent"))
    assert f"{name}-1" in deleted
    assert port["name"] in deleted
    assert cloud.ports(network_id=network["id"]) == []


def test_a_floating_ip_is_named_renamed_and_released_from_its_port(tasks, cloud, name):
    port = cloud.create_port()
    made = cloud.create_floating_ip(port)
    floating_ip = tasks.floating_ip.using(address=made["floating_ip_address"])

    floating_ip(name="old")
    floating_ip(name=name, description="front door")

    (found,) = cloud.floating_ips(id=made["id"])
    assert (found["tags"], found["port_id"]) == ([f"sp1.name.{name}"], port["id"])
    tasks.floating_ip.ok(name="old", state="absent")
    assert made["floating_ip_address"] in told(tasks.port.check(id=port["id"], state="absent"))
    tasks.floating_ip(name=name, state="absent")
    assert cloud.floating_ips(id=made["id"]) == []


@pytest.mark.slow
def test_a_floating_ip_that_no_router_can_carry_fails_with_neutrons_reason(tasks, cloud, name):
    port = cloud.create_port("backend")
    floating_ip = tasks.floating_ip.using(name=name, pool="public")

    assert "no router connects" in floating_ip.check(port=port["id"]).warnings[0]
    sentence(floating_ip.fails(port=port["id"]), "not reachable", "nothing was changed")
    floating_ip()
    assert len(sentence(floating_ip.fails(port=port["id"]), "not reachable").writes) == 1


def test_an_admins_token_takes_no_other_projects_resource_by_name(tasks, cloud, name):
    theirs = cloud.create_network(name)
    cloud.create_security_group(name)
    cloud.create_port(theirs, name)
    cloud.create_server_group(name)
    address = cloud.create_floating_ip()["floating_ip_address"]
    names = {"network": name, "subnet": f"{name}-0", "security_group": name, "port": name, "server_group": name}

    for kind, each in names.items():
        getattr(tasks, kind).ok(cloud="admin", name=each, state="absent")
    tasks.floating_ip.ok(cloud="admin", address=address, state="absent")
    sentence(tasks.port.fails(cloud="admin", name="new", network=name), "there is no network")
    sentence(tasks.network.refused(cloud="admin", id=theirs["id"], state="absent"), "another project")


def test_a_shared_network_is_only_referred_to_and_the_projects_own_comes_first(tasks, cloud, admin, name):
    shared = admin.create_network(name, shared=True)
    port = tasks.port.using(network=name)

    assert tasks.network.ok(name=name)["network"]["id"] == shared["id"]
    sentence(tasks.network.refused(name=name, mtu=1300), "another project")
    sentence(tasks.subnet.refused(name=f"{name}-0", state="absent"), "another project")
    assert read(cloud, "port", port(name="first", fixed_ips=[{"subnet": f"{name}-0"}]))["network_id"] == shared["id"]

    own = cloud.create_network(name)

    assert read(cloud, "port", port(name="second"))["network_id"] == own["id"]
    port.ok(name="first")


@pytest.fixture
def subnet_pool(cloud, name, janitor):
    body = {"name": name, "prefixes": ["198.18.128.0/20"], "default_prefixlen": 24}
    pool = cloud.neutron.post("/subnetpools", {"subnetpool": body})["subnetpool"]
    yield pool
    janitor.sweep()
    cloud.neutron.delete(f"/subnetpools/{pool['id']}")


@pytest.mark.slow
@pytest.mark.usefixtures("subnet_pool")
def test_a_pool_ipv6_and_values_of_earlier_tasks_run_as_previewed(tasks, cloud, name, tmp_path):
    slaac = {"ipv6_address_mode": "slaac", "ipv6_ra_mode": "slaac"}
    cidr, gateway = (Result(1, "subnet", each) for each in ("cidr", "gateway_ip"))
    remotes = [cidr, Result(2, "subnet", "cidr"), Result(4, "port", "fixed_ip_v4"), Result(4, "port", "fixed_ip_v6")]
    playbook = [
        tasks.network.using(name=name),
        tasks.subnet.using(name=name, network=name, subnetpool=name, prefix_length=26),
        tasks.subnet.using(name=f"{name}-6", network=name, cidr="2001:db8:64::/64", **slaac),
        tasks.router.using(name=name, external_network="public", subnets=[name, f"{name}-6"]),
        tasks.port.using(name=name, network=name, fixed_ips=[{"subnet": name}]),
        tasks.security_group.using(name=name, rules=[{"remote_ip_prefix": remotes}]),
        tasks.floating_ip.using(name=name, pool="public", port=Result(4, "port", "id")),
        tasks.security_group.using(name=name, rules=[{"remote_ip_prefix": [gateway, "::/0"]}]),
        tasks.port.using(name=name, security_groups=[name], allowed_address_pairs=[{"ip_address": cidr}]),
        tasks.port.using(name=name, allowed_address_pairs=[]),
        tasks.subnet.using(name=name, host_routes=[{"destination_cidr": cidr, "next_hop": gateway}]),
        tasks.subnet.using(name=name, host_routes=[]),
        tasks.floating_ip.using(name=name, state="absent"),
    ]
    previews = preview_all(playbook, tmp_path)
    assert [(each.get("msg"), each["changed"], each["unverified"]) for each in previews] == [(None, True, [])] * 13
    assert not any(each.warnings for each in previews)
    assert not any(made_up in json.dumps(previews) for made_up in ("250.1", "240.1", "100::", "-feed-"))

    results = assert_runs_as_previewed(playbook, previews)

    assert ipaddress.ip_network(read(cloud, "subnet", results[1])["cidr"]).prefixlen == 26
    assert len(read(cloud, "port", results[4])["fixed_ips"]) == len(results[5]["security_group"]["rules"]) / 2 == 2
    for task in playbook[:5]:
        with_results(task, results).ok()
    sentence(playbook[1].refused(prefix_length=25), "never replaced")
    sentence(playbook[2].refused(ipv6_address_mode="dhcpv6-stateful", ipv6_ra_mode=None), "never replaced")


def test_an_address_of_an_earlier_task_with_a_prefix_length_is_approved(tasks, cloud, name, tmp_path):
    floating_ip = tasks.floating_ip.using(name=name, pool="public")

    def group(result):
        return tasks.security_group.using(
            name=name, rules=[{"remote_ip_prefix": f"{result['floating_ip']['address']}/32"}]
        )

    first = floating_ip.previewing(tmp_path).check()
    second, again = (group(first).previewing(tmp_path).check() for _ in range(2))
    assert (second["unverified"], again.changes) == ([], [])

    made = floating_ip(expect_plan=first.plan)
    group(made)(expect_plan=second.plan)

    (rule,) = cloud.security_group(name)["security_group_rules"]
    assert rule["remote_ip_prefix"] == f"{made['floating_ip']['address']}/32"
