"""A server is never more open than its task and its plan say."""

import pytest

from tests.support.kills import kill_after
from tests.support.readings import floating, groups_of, ipv4, port_on
from tests.support.results import missing_from
from tests.support.samples import BACKEND, POOLED, PRIVATE
from tests.support.writes import Write


def switch_off_the_firewall(cloud, port):
    cloud.neutron.put(f"/ports/{port['id']}", {"port": {"security_groups": [], "port_security_enabled": False}})


@pytest.mark.slow
def test_port_security_that_someone_switched_off_is_drift(web, instance, cloud, name):
    web = web.using(security_groups=["web"])
    port = port_on(cloud, web()["instance"], "private")
    switch_off_the_firewall(cloud, port)
    assert "would filter nothing" in instance.refused(name=name, security_groups=["web"])["msg"]

    assert "port_security_enabled: false -> true" in web.converge().diff

    assert (cloud.port(port)["port_security_enabled"], groups_of(cloud, port)) == (True, ["web"])


@pytest.mark.slow
def test_an_unlisted_nic_without_port_security_is_reported(web, instance, cloud, name):
    switch_off_the_firewall(
        cloud, port_on(cloud, web(network=[PRIVATE, BACKEND], security_groups=["web"])["instance"], "backend")
    )
    result = instance.ok(name=name, security_groups=["web"])
    assert result["unverified"] == ["security_groups"]
    assert not missing_from(result.warnings[0], "backend", "port security is off")


@pytest.mark.slow
def test_groups_reach_only_the_nics_that_take_them(web, cloud):
    fabric = {"name": cloud.create_network(port_security_enabled=False)["name"]}
    web = web.using(security_groups=["web"])
    assert "would filter nothing" in web.refused(network=[fabric])["msg"]

    result = web.converge(network=[PRIVATE, fabric])

    assert [groups_of(cloud, nic["port"]) for nic in result["instance"]["network"]] == [["web"], []]
    assert (result["instance"]["status"], result.warnings) == ("ACTIVE", [])


@pytest.mark.slow
def test_a_dropped_pool_is_refused_until_the_task_says_what_becomes_of_its_address(web, cloud):
    made = web(network=[POOLED, BACKEND])["instance"]
    message = web.refused(network=[PRIVATE, BACKEND])["msg"]
    assert not missing_from(message, made["address"], "floating_ip: none"), message

    none = [{**nic, "floating_ip": "none"} for nic in (PRIVATE, BACKEND)]
    assert "is released" in web.converge(network=none).preview.diff
    assert made["address"] not in floating(cloud)

    theirs = cloud.create_floating_ip(made["network"][0]["port"])["floating_ip_address"]
    web.ok(network=[PRIVATE, BACKEND])
    web.converge(network=none)
    assert floating(cloud)[theirs] is None


@pytest.mark.parametrize("write", [Write("PUT", "/floatingips/"), Write("PUT", "/ports/")], ids=str)
@pytest.mark.slow
def test_a_floating_ip_that_the_task_omits_survives_a_kill_while_its_nic_is_readdressed(web, cloud, write):
    port, address = port_on(cloud, web()["instance"], "private"), cloud.free_ip()
    theirs = cloud.create_floating_ip(port)["floating_ip_address"]
    web = web.using(network=[{**PRIVATE, "fixed_ip_v4": address}], allow_stopping_for_update=True)
    approval = web.check().plan

    assert kill_after(write, web)
    web(expect_plan=approval)

    web.ok()
    assert (ipv4(cloud.port(port)), floating(cloud)[theirs]) == (address, port["id"])


def test_a_create_shows_what_can_reach_each_nic_and_the_names_that_do_not_exist(web):
    pairs = [{"ip_address": "0.0.0.0/0"}]
    network = [
        {**PRIVATE, "port_security_enabled": False},
        {**BACKEND, "allowed_address_pairs": pairs, "security_groups": ["db"], "vnic_type": "direct"},
    ]
    diff = web.check(network=network).diff
    assert "private, port security OFF" in diff
    assert "backend, security groups [db], allowed address pairs [0.0.0.0/0], vnic_type direct" in diff

    typos = web.check(key_pair="no-key", security_groups=["no-group"], network=[{"name": "no-network"}])
    marked = "\n".join(line for line in typos.diff.splitlines() if line.strip().startswith("?"))
    for text in (marked, " ".join(typos.warnings)):
        assert not missing_from(text, "no-key", "no-group", "no-network"), text


@pytest.mark.slow
def test_a_password_in_the_metadata_is_never_shown(bare, info, cloud, name):
    results = [
        bare.converge(metadata={"admin_pass": "CANARY-1"}),
        bare.converge(metadata={"admin_pass": "CANARY-2"}),
        bare.refused(metadata={"admin_pass": "CANARY-3"}, config_drive=True),
        bare.converge(metadata={"admin_pass": "CANARY-3"}, config_drive=True, allow_replace=True),
        info(name=name),
    ]
    assert "CANARY" not in str([results, [each.preview for each in results]])
    assert cloud.servers(name)[0]["metadata"] == {"admin_pass": "CANARY-3"}
