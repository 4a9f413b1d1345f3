"""What a replacement takes over from the old server, though its task does not say so."""

import pytest

from tests.support.readings import addresses, floating, groups_of, port_on, the_server
from tests.support.results import told
from tests.support.samples import BACKEND, POOLED, PRIVATE

REPLACE = {"config_drive": True, "allow_replace": True}


@pytest.mark.slow
def test_a_floating_ip_moves_over_after_a_rename(web, instance, cloud, name):
    old = web(network=[POOLED])["instance"]
    instance(id=old["id"], name=f"{name}-b")

    instance.converge(name=f"{name}-b", **REPLACE)

    assert floating(cloud)[old["address"]] == port_on(cloud, the_server(cloud, f"{name}-b"), "private")["id"]


@pytest.mark.slow
def test_a_floating_ip_that_gives_way_is_not_said_to_move_over(web, cloud, name):
    pooled, own = web(network=[POOLED])["instance"]["address"], cloud.create_floating_ip()["floating_ip_address"]

    result = web.converge(network=[{**PRIVATE, "floating_ip": own}], **REPLACE)

    assert f"floating IP {pooled} is released" in told(result)
    assert pooled not in floating(cloud)
    assert floating(cloud)[own] == port_on(cloud, the_server(cloud, name), "private")["id"]


@pytest.mark.slow
def test_the_record_of_what_is_carried_over_comes_along(web, instance, cloud, name):
    web = web.using(rebuild_trigger="1", metadata={"a": "1", "b": "2"})
    web()

    instance.converge(name=name, **REPLACE)

    web.ok()
    web.converge(metadata={"a": "1"})
    assert the_server(cloud, name)["metadata"] == {"a": "1"}
    assert web.refused(rebuild_trigger="2", metadata={"a": "1"})["action"] == "rebuild"


@pytest.mark.slow
def test_a_hand_made_server_keeps_its_group_and_subnet(instance, cloud, faults, name):
    group, network = cloud.create_server_group(), cloud.create_network(cidrs=["198.18.64.0/24", "198.18.65.0/24"])
    nic = {"uuid": network["id"], "fixed_ip": "198.18.65.9"}
    cloud.create_server(name, networks=[nic], scheduler_hints={"group": group["id"]})
    faults.max_microversion(nova="2.95")

    assert 'user_data: ""' in instance.refused(name=name, **REPLACE)["msg"]
    result = instance.converge(name=name, **REPLACE, user_data="")

    new = the_server(cloud, name)
    assert cloud.nova.get(f"/os-server-groups/{group['id']}")["server_group"]["members"] == [new["id"]]
    assert [each["subnet_id"] for each in port_on(cloud, new, network)["fixed_ips"]] == network["subnets"][1:]
    assert result.warnings == []
    instance.ok(name=name, scheduler_hints={"group": group["name"]})


@pytest.mark.slow
def test_an_ignored_flavor_that_returns_is_in_the_plan(web, cloud, name):
    web(flavor_name="m1.small")

    result = web.converge(ignore_changes=["flavor"], **REPLACE)

    assert "flavor: m1.small -> m1.tiny" in result.diff
    assert the_server(cloud, name)["flavor"]["original_name"] == "m1.tiny"


@pytest.mark.slow
def test_the_task_that_listed_the_nics_still_knows_them(web, instance, cloud, name):
    tagged = {**PRIVATE, "tag": "front"}
    web(network=[tagged, {**BACKEND, "fixed_ip_v4": cloud.free_ip("backend")}])

    instance.converge(name=name, **REPLACE)

    web.ok(network=[tagged, BACKEND])
    web.converge(network=[tagged], allow_stopping_for_update=True)
    assert len(cloud.ports(the_server(cloud, name))) == 1

    port = cloud.create_port("backend")
    web(network=[tagged, {"port": port["id"]}])
    assert (
        port["id"]
        in instance.refused(name=name, availability_zone="az2", config_drive=False, allow_replace=True)["msg"]
    )


@pytest.mark.slow
def test_the_floating_ips_of_a_nic_with_two_ipv4_addresses_move_over(instance, cloud, name):
    network = cloud.create_network(cidrs=["198.18.64.0/24", "198.18.65.0/24"], routed=True)
    port = cloud.create_port(network, fixed_ips=[{"subnet_id": each} for each in network["subnets"]])
    cloud.create_server(name, networks=[{"port": port["id"]}])
    second = next(address for address in addresses(port) if address.startswith("198.18.65."))
    address = cloud.create_floating_ip(port, fixed_ip_address=second)["floating_ip_address"]
    first = cloud.create_floating_ip(port, fixed_ip_address=min(addresses(port)))["floating_ip_address"]

    instance.converge(name=name, **REPLACE, user_data="")

    heir = port_on(cloud, the_server(cloud, name), network)
    leads_to = {
        each["floating_ip_address"]: each["fixed_ip_address"] for each in cloud.floating_ips(port_id=heir["id"])
    }
    assert [leads_to[first], leads_to[address]] == sorted(addresses(heir))


@pytest.mark.slow
def test_pinning_one_ip_family_keeps_the_other(web, cloud, name):
    network = cloud.create_network(cidrs=["198.18.64.0/24", "2001:db8:64::/64"])
    (nic,) = web(network=[{"uuid": network["id"]}])["instance"]["network"]

    web.converge(network=[{"uuid": network["id"], "fixed_ip_v6": nic["fixed_ip_v6"]}], **REPLACE)

    heir = port_on(cloud, the_server(cloud, name), network)
    assert nic["fixed_ip_v6"] in addresses(heir)
    assert {each["subnet_id"] for each in heir["fixed_ips"]} == set(network["subnets"])


@pytest.mark.slow
def test_reordered_nics_on_one_network_keep_their_own_ports(web, cloud):
    nics = [
        {**PRIVATE, "security_groups": [group], "allowed_address_pairs": [{"ip_address": "198.18.9.9"}]}
        for group in ("web", "db")
    ]
    before = [nic["port"] for nic in web(network=nics)["instance"]["network"]]

    for order in (-1, 1):
        result = web.converge(
            network=nics[::order], create_before_destroy=False, config_drive=order < 0, allow_replace=True
        )
        assert [nic["port"] for nic in result["instance"]["network"]] == before[::order]


@pytest.mark.slow
def test_an_ignored_key_that_changes_is_in_the_plan(web, cloud, name):
    web(key_pair="key1")
    result = web.converge(key_pair="key2", ignore_changes=["key_pair"], **REPLACE)
    assert "key_pair: key1 -> key2" in result.diff
    assert the_server(cloud, name)["key_name"] == "key2"


@pytest.mark.slow
def test_a_users_port_keeps_its_groups_beside_a_nic_that_takes_none(web, cloud, name):
    port = cloud.create_port(security_groups=[cloud.security_group("web")["id"]])
    web = web.using(network=[{"port": port["name"]}, {**BACKEND, "port_security_enabled": False}])
    web()

    assert web.converge(**REPLACE).fields == ["config_drive"]

    new = the_server(cloud, name)
    assert (cloud.port(port)["device_id"], groups_of(cloud, port)) == (new["id"], ["web"])
    assert not port_on(cloud, new, "backend")["port_security_enabled"]


@pytest.mark.slow
def test_what_cannot_be_edited_in_place_does_not_block_a_replace(web, cloud, name):
    port = cloud.create_port()
    web(network=[{"port": port["id"], "tag": "one"}])
    web.converge(network=[{"port": port["id"], "tag": "two"}], **REPLACE)
    (nic,) = cloud.nova.get(f"/servers/{the_server(cloud, name)['id']}/os-interface")["interfaceAttachments"]
    assert (nic["port_id"], nic["tag"]) == (port["id"], "two")
