"""NICs are hot-plugged and matched by content, and those that a change does not concern are not touched."""

import pytest

from tests.support.readings import addresses, floating, groups_of, ipv4, port_on, wiring
from tests.support.samples import BACKEND, POOLED, PRIVATE

INTERRUPT = {"allow_stopping_for_update": True}


def test_a_nic_is_added_and_dropped(web, cloud):
    server = web()["instance"]
    first = wiring(cloud, server)

    result = web.converge(network=[BACKEND, PRIVATE])

    added = port_on(cloud, server, "backend")
    assert (result["action"], result.fields) == ("update", ["network"])
    assert wiring(cloud, server) == first | {added["id"]: addresses(added)}
    assert [nic["port"] for nic in result["instance"]["network"]] == [added["id"], *first]
    web.ok(network=[PRIVATE, BACKEND])
    web.ok(network=[{"uuid": added["network_id"].upper()}, PRIVATE])
    web.ok(network=None)

    refusal = web.refused()
    assert "allow_stopping_for_update" in refusal["msg"]
    assert ipv4(added) in refusal["msg"]
    web.converge(**INTERRUPT)

    assert wiring(cloud, server) == first
    assert cloud.port(added) is None

    foreign = cloud.create_port("backend")
    cloud.nova.post(f"/servers/{server['id']}/os-interface", {"interfaceAttachment": {"port_id": foreign["id"]}})
    web.ok(**INTERRUPT)
    web.converge(network=[], **INTERRUPT)

    assert list(wiring(cloud, server)) == [foreign["id"]]
    assert not {"stop", "reboot"} & set(cloud.actions(server))


@pytest.mark.slow
def test_the_users_ports_survive_being_dropped(web, cloud):
    stays, goes, later = (cloud.create_port(network) for network in ("private", "private", "backend"))
    address = cloud.create_floating_ip(goes)["floating_ip_address"]
    server = web(network=[{"port": goes["id"]}, {"port": stays["name"]}])["instance"]

    web.converge(network=[{"port": stays["id"]}, {"port": later["name"], "security_groups": ["db"]}], **INTERRUPT)

    assert set(wiring(cloud, server)) == {stays["id"], later["id"]}
    assert (cloud.port(goes)["device_id"], cloud.port(goes)["fixed_ips"]) == ("", goes["fixed_ips"])
    assert floating(cloud)[address] == goes["id"]
    assert groups_of(cloud, later) == ["db", "default"]  # What the port came with was never listed, so it stays.

    web.converge(network=[{"port": stays["id"]}, {"port": later["id"]}, BACKEND])
    (own,) = set(wiring(cloud, server)) - {stays["id"], later["id"]}
    web(state="absent")

    assert cloud.port(own) is None
    assert all(cloud.port(port) for port in (stays, goes, later))


@pytest.mark.slow
def test_another_fixed_ip_keeps_the_port_and_its_floating_ip(web, cloud):
    first, second = cloud.free_ip(), cloud.free_ip()
    server = web(network=[{**POOLED, "fixed_ip_v4": first}, BACKEND])["instance"]
    port, untouched = port_on(cloud, server, "private"), port_on(cloud, server, "backend")
    moved = [{**POOLED, "fixed_ip_v4": second}, BACKEND]

    assert "allow_stopping_for_update" in web.refused(network=moved)["msg"]
    taken = ipv4(cloud.create_port())
    assert taken in web.refused(network=[{**POOLED, "fixed_ip_v4": taken}, BACKEND], **INTERRUPT)["msg"]
    result = web.converge(network=moved, **INTERRUPT)

    assert (result["action"], result["instance"]["access_ip_v4"]) == ("update", second)
    assert set(addresses(cloud.port(port))) == set(addresses(port)) - {first} | {second}
    assert floating(cloud, fixed_ip_address=second) == {server["address"]: port["id"]}
    assert cloud.port(untouched)["revision_number"] == untouched["revision_number"]

    # Neutron alone knows that the gateway's address cannot be had.
    subnet = cloud.neutron.get("/subnets", network_id=port["network_id"], ip_version=4)["subnets"][0]
    web.fails(network=[{**POOLED, "fixed_ip_v4": subnet["cidr"].split("/")[0]}, BACKEND], **INTERRUPT)
    assert floating(cloud, fixed_ip_address=second) == {server["address"]: port["id"]}

    cloud.act(server, "os-stop", until="SHUTOFF")
    web.converge(network=[{**POOLED, "fixed_ip_v4": first}])

    assert wiring(cloud, server) == {port["id"]: sorted(addresses(port))}
    assert cloud.server(server)["status"] == "SHUTOFF"


@pytest.mark.slow
def test_subnets_and_ipv6(web, cloud):
    network = cloud.create_network(cidrs=("198.18.64.0/24", "198.18.65.0/24", "2001:db8:0:40::/64"))
    nic = {"name": network["name"], "subnet": f"{network['name']}-1", "fixed_ip_v6": "2001:db8:0:40::a"}
    server = web()["instance"]

    result = web.converge(network=[PRIVATE, {**nic, "access_network": True}])

    port = port_on(cloud, server, network)
    assert ipv4(port).startswith("198.18.65.")
    assert result["instance"]["access_ip_v4"] == ipv4(port)
    assert result["instance"]["access_ip_v6"] == "2001:db8:0:40::a"
    web.ok(network=[PRIVATE, {**nic, "fixed_ip_v6": "2001:0DB8:0000:0040:0000:0000:0000:000A"}])

    nic["fixed_ip_v6"] = "2001:db8:0:40::b"
    web.refused(network=[PRIVATE, nic])
    web.converge(network=[PRIVATE, nic], **INTERRUPT)
    assert set(addresses(cloud.port(port))) == {ipv4(port), "2001:db8:0:40::b"}

    web.converge(network=[PRIVATE, {"subnet": network["subnets"][0]}], **INTERRUPT)
    assert ipv4(cloud.port(port)).startswith("198.18.64.")
    assert "2001:db8:0:40::b" in addresses(cloud.port(port))

    cloud.neutron.put(f"/networks/{network['id']}", {"network": {"name": cloud.unique()}})
    cloud.create_network(network["name"])
    web.ok(network=[PRIVATE, {"uuid": network["id"]}], **INTERRUPT)


def test_a_renamed_network_is_no_change(web, cloud):
    network = cloud.create_network()
    web = web.using(network=[{"name": network["name"]}], allow_replace=True)
    web()

    cloud.neutron.put(f"/networks/{network['id']}", {"network": {"name": cloud.unique()}})
    web.ok()
    cloud.create_network(network["name"])
    web.ok()


@pytest.mark.slow
def test_groups_address_pairs_and_port_security(web, cloud):
    server = web(network=[PRIVATE, BACKEND], security_groups=["web"])["instance"]
    port, untouched = port_on(cloud, server, "backend"), port_on(cloud, server, "private")

    def converge(**options):
        assert web.converge(network=[PRIVATE, BACKEND | options], security_groups=["web"])["action"] == "update"
        return cloud.port(port)

    converge(security_groups=["db"])
    assert groups_of(cloud, port) == ["db"]

    pairs = [{"ip_address": "198.18.17.0/24"}, {"ip_address": "198.18.18.5", "mac_address": "FA:16:3E:00:00:01"}]
    now = converge(security_groups=["db"], allowed_address_pairs=pairs)
    assert {(pair["ip_address"], pair["mac_address"]) for pair in now["allowed_address_pairs"]} == {
        ("198.18.17.0/24", port["mac_address"]),
        ("198.18.18.5", "fa:16:3e:00:00:01"),
    }
    assert converge(security_groups=["db"], allowed_address_pairs=[])["allowed_address_pairs"] == []

    converge(security_groups=[], allowed_address_pairs=pairs)
    assert groups_of(cloud, port) == []

    now = converge(port_security_enabled=False)
    assert (now["port_security_enabled"], now["security_groups"], now["allowed_address_pairs"]) == (False, [], [])
    assert (
        "port_security_enabled: false -> true"
        in web.check(network=[PRIVATE, BACKEND | {"security_groups": ["db"]}]).diff
    )

    assert converge(port_security_enabled=True)["port_security_enabled"]
    assert groups_of(cloud, port) == ["web"]
    assert cloud.port(untouched)["revision_number"] == untouched["revision_number"]


@pytest.mark.slow
def test_floating_ips(web, cloud):
    server = web()["instance"]
    port = port_on(cloud, server, "private")["id"]
    mine, spare = (cloud.create_floating_ip()["floating_ip_address"] for _ in range(2))

    pooled = web.converge(network=[POOLED])["instance"]["address"]
    assert pooled not in (mine, spare)
    assert floating(cloud, port_id=port) == {pooled: port}
    web.ok(network=None)

    result = web.converge(network=[{**PRIVATE, "floating_ip": mine}])
    assert f"{pooled} is released" in result.preview.diff
    assert pooled not in floating(cloud)
    assert floating(cloud, port_id=port) == {mine: port}

    web.converge(network=[{**PRIVATE, "floating_ip": spare}])
    assert (floating(cloud)[mine], floating(cloud)[spare]) == (None, port)

    neighbour = cloud.create_port()
    theirs = cloud.create_floating_ip(neighbour)["floating_ip_address"]
    assert theirs in web.refused(network=[{**PRIVATE, "floating_ip": theirs}], allow_replace=True)["msg"]

    web.converge(network=[BACKEND], **INTERRUPT)
    assert floating(cloud)[spare] is None

    # No router joins backend to public.
    before = floating(cloud)
    assert "reachable" in web.fails(network=[{**BACKEND, "floating_ip_pool": "public"}])["msg"]
    assert floating(cloud) == before

    pooled = web.converge(network=[BACKEND, POOLED])["instance"]["network"][1]["floating_ip"]
    assert pooled in floating(cloud)
    web.converge(network=[BACKEND], **INTERRUPT)
    assert floating(cloud) == before


def test_a_pooled_address_that_the_task_names_becomes_the_users(web, cloud):
    address = web(network=[POOLED])["instance"]["address"]

    web(network=[{**PRIVATE, "floating_ip": address}])
    web(state="absent")

    assert floating(cloud)[address] is None


@pytest.mark.slow
def test_many_nics_on_repeated_networks(web, cloud):
    ports = [cloud.create_port(network) for network in ("private", "private", "backend", "backend")]
    fixed = [{**PRIVATE, "fixed_ip_v4": cloud.free_ip()}, {**BACKEND, "fixed_ip_v4": cloud.free_ip("backend")}]
    nics = [PRIVATE, BACKEND, PRIVATE, *fixed, *({"port": port["id"]} for port in ports)]

    server = web.converge(network=nics)["instance"]

    before = wiring(cloud, server)
    reported = [nic["port"] for nic in server["network"]]
    assert sorted(reported) == sorted(before)
    assert len(before) == 9
    assert reported[5:] == [port["id"] for port in ports]
    web.ok(network=nics[::-1], **INTERRUPT)

    web.converge(network=[nic for nic in nics if nic is not fixed[0]], **INTERRUPT)
    assert set(before) - set(wiring(cloud, server)) == {reported[3]}

    web.converge(network=[PRIVATE, BACKEND, *nics[4:]], **INTERRUPT)
    assert set(before) - set(wiring(cloud, server)) == {reported[3], reported[2]}


@pytest.mark.slow
def test_vnic_type_tag_and_mac(web, cloud):
    server = web()["instance"]
    tagged = {**BACKEND, "tag": "storage", "vnic_type": "normal"}

    web.converge(network=[PRIVATE, tagged])

    port = port_on(cloud, server, "backend")
    plugged = cloud.nova.get(f"/servers/{server['id']}/os-interface/{port['id']}")["interfaceAttachment"]
    assert plugged["tag"] == "storage"
    web.ok(network=[PRIVATE, {**tagged, "mac": port["mac_address"].upper()}])
    assert "network" in web.ok(network=[PRIVATE, {**tagged, "mac": "fa:16:3e:00:00:01"}])["unverified"]
    for other in ({"tag": "other"}, {"vnic_type": "direct"}):
        assert ipv4(port) in web.refused(network=[PRIVATE, tagged | other])["msg"]

    # The address stays, so the old port must go before the new one comes.
    web.converge(network=[PRIVATE, {**BACKEND, "tag": "other", "fixed_ip_v4": ipv4(port)}], **INTERRUPT)
    assert ipv4(port_on(cloud, server, "backend")) == ipv4(port)


@pytest.mark.slow
def test_a_nic_of_another_vnic_type_is_plugged(web, cloud):
    """The SR-IOV types need a PCI device, which devcloud's hosts lack."""
    server = web()["instance"]
    first, users = port_on(cloud, server, "private"), cloud.create_port()
    special = {"vnic_type": "smart-nic"}

    result = web.converge(network=[PRIVATE, BACKEND | special, {"port": users["id"]} | special])

    made = port_on(cloud, server, "backend")
    assert (result["action"], result.fields) == ("update", ["network", "network"])
    assert {port["id"]: (port["binding:vnic_type"], port["status"]) for port in cloud.ports(server)} == {
        first["id"]: ("normal", "ACTIVE"),
        made["id"]: ("smart-nic", "ACTIVE"),
        users["id"]: ("smart-nic", "ACTIVE"),
    }


@pytest.mark.slow
def test_failed_plugging_loses_and_leaves_nothing(web, cloud):
    server = web(network=[POOLED])["instance"]
    before, ports = wiring(cloud, server), {port["id"] for port in cloud.ports()}

    cloud.set_metadata(server, devcloud_fail="attach")
    web.fails(network=[BACKEND], **INTERRUPT)

    assert wiring(cloud, server) == before
    assert {port["id"] for port in cloud.ports()} <= ports

    cloud.set_metadata(server, devcloud_fail="detach")
    assert "unplug" in web.fails(network=[], **INTERRUPT, timeout=60)["msg"]

    assert wiring(cloud, server) == before
    assert floating(cloud)[server["address"]] in before

    cloud.act(server, "shelve", until="SHELVED_OFFLOADED")
    assert "power_state" in web.refused(network=[POOLED, BACKEND])["msg"]
    web.converge(network=[POOLED, BACKEND], power_state="active")
    assert len(wiring(cloud, server)) == 2


@pytest.mark.slow
def test_floating_ips_change_places_between_nics(web, cloud):
    network = cloud.create_network(routed=True)
    first, second = (cloud.create_floating_ip()["floating_ip_address"] for _ in range(2))

    def leading_to(on_private, on_the_other):
        return [PRIVATE | on_private, {"uuid": network["id"]} | on_the_other]

    server = web(network=leading_to({"floating_ip": first}, {"floating_ip": second}))["instance"]
    private, other = (port_on(cloud, server, each)["id"] for each in ("private", network))

    web.converge(network=leading_to({"floating_ip": second}, {"floating_ip": first}))
    assert floating(cloud).items() >= {second: private, first: other}.items()

    result = web.converge(network=leading_to({"floating_ip_pool": "public"}, {"floating_ip": second}))
    pooled = result["instance"]["network"][0]["floating_ip"]
    assert floating(cloud).items() >= {pooled: private, second: other, first: None}.items()
    assert f"{second} moves to another NIC" in result.diff


def test_a_preview_knows_that_a_new_nic_gets_the_default_group(web):
    web(network=[{**PRIVATE, "security_groups": ["web"]}])

    result = web.converge(network=[{**PRIVATE, "security_groups": ["web"]}, BACKEND])

    assert result.preview["instance"]["security_groups"] == result["instance"]["security_groups"] == ["default", "web"]


@pytest.mark.slow
def test_the_floating_ip_of_a_nic_with_two_ipv4_addresses_is_changed(instance, cloud, name):
    network = cloud.create_network(routed=True)
    port = cloud.create_port(network, fixed_ips=[{"ip_address": f"198.18.64.{host}"} for host in (8, 9)])
    cloud.create_server(name, networks=[{"port": port["id"]}])
    cloud.create_floating_ip(port, fixed_ip_address="198.18.64.8")
    address = cloud.create_floating_ip()["floating_ip_address"]

    instance.converge(name=name, network=[{"port": port["id"], "fixed_ip_v4": "198.18.64.9", "floating_ip": address}])

    (held,) = cloud.floating_ips(port_id=port["id"])
    assert (held["floating_ip_address"], held["fixed_ip_address"]) == (address, "198.18.64.9")
