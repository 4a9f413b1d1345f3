"""os_instance_v2_info describes any server with arguments that both modules find nothing to do for."""

import pytest

from tests.support.readings import ipv4
from tests.support.samples import BARE, POOLED, UNKNOWN


@pytest.fixture
def taken_over(info, instance, attach):
    def check(server, cloud="demo"):
        (found,) = info(id=server["id"], cloud=cloud)["instances"]
        assert (
            found.keys() - {"arguments", "attachments"}
            == instance.ok(cloud=cloud, **found["arguments"])["instance"].keys()
        )
        for attachment in found["attachments"]:
            attach.ok(cloud=cloud, **attachment)
        return found

    return check


@pytest.mark.awx_default
@pytest.mark.slow
def test_a_plain_server_in_each_power_state_and_without_its_image(cloud, faults, name, taken_over):
    image = cloud.create_image()
    server = cloud.create_server(
        name,
        image=image["id"],
        description="by hand",
        key_name="key1",
        availability_zone="az2",
        config_drive=True,
        metadata={"role": "web", "empty": ""},
        tags=["b", "a"],
        security_groups=[{"name": "web"}, {"name": "db"}],
        user_data="c2VjcmV0",
    )
    (port,) = cloud.ports(server)
    nic = taken_over(server)["arguments"]["network"][0]
    assert nic.items() >= {"uuid": port["network_id"], "fixed_ip_v4": ipv4(port)}.items()
    expected = {
        "name": name,
        "description": "by hand",
        "image_id": image["id"],
        "flavor_name": "m1.tiny",
        "key_pair": "key1",
        "availability_zone": "az2",
        "config_drive": True,
        "power_state": "active",
        "metadata": {"role": "web", "empty": ""},
        "tags": ["a", "b"],
        "security_groups": ["db", "web"],
        "network": [nic],
    }
    cloud.glance.delete(f"/images/{image['id']}")
    found = taken_over(server)
    assert (found["arguments"], found["attachments"], found["image_name"]) == (expected, [], None)

    cloud.act(server, "suspend", until="SUSPENDED")
    assert "power_state" not in taken_over(server)["arguments"]
    cloud.act(server, "resume", until="ACTIVE")
    cloud.act(server, "os-stop", until="SHUTOFF")
    cloud.act(server, "lock")
    assert taken_over(server)["arguments"] == expected | {"power_state": "shutoff"}
    faults.max_microversion(nova="2.60")
    assert taken_over(server)["arguments"] == expected | {"power_state": "shutoff"}
    cloud.act(server, "unlock")


@pytest.mark.slow
def test_nics_on_a_b_a_with_a_users_port_a_floating_ip_and_differing_groups(cloud, taken_over):
    premade = cloud.create_port("backend", security_groups=[cloud.security_group("db")["id"]])
    server = cloud.create_server(
        networks=["private", "backend", "private", {"port": premade["id"]}], security_groups=[{"name": "web"}]
    )
    first, second = cloud.ports(server, network_id=cloud.network("private")["id"])
    (backend,) = (port for port in cloud.ports(server, network_id=premade["network_id"]) if not port["name"])
    floating = cloud.create_floating_ip(second)["floating_ip_address"]
    pairs = [{"ip_address": "198.18.200.0/24"}]
    cloud.neutron.put(f"/ports/{first['id']}", {"port": {"allowed_address_pairs": pairs}})
    cloud.neutron.put(f"/ports/{backend['id']}", {"port": {"port_security_enabled": False, "security_groups": []}})

    arguments = taken_over(server)["arguments"]
    nics = {nic.get("port") or nic["fixed_ip_v4"]: nic for nic in arguments["network"]}
    assert len(nics) == 4
    assert "security_groups" not in arguments
    assert nics[premade["id"]] == {"port": premade["id"], "security_groups": ["db"]}
    assert nics[ipv4(first)].items() >= {"allowed_address_pairs": pairs, "security_groups": ["web"]}.items()
    assert nics[ipv4(second)]["floating_ip"] == floating
    assert "floating_ip" not in nics[ipv4(first)]
    assert nics[ipv4(backend)]["port_security_enabled"] is False


@pytest.mark.slow
def test_an_ipv6_address_is_pinned_only_if_it_can_be_asked_for(cloud, taken_over):
    chosen, automatic = cloud.create_network(cidrs=["2001:db8:5::/64"]), cloud.create_network(cidrs=())
    subnet = {"network_id": automatic["id"], "cidr": "2001:db8:6::/64", "ip_version": 6}
    cloud.neutron.post("/subnets", {"subnet": subnet | {"ipv6_address_mode": "slaac", "ipv6_ra_mode": "slaac"}})
    server = cloud.create_server(networks=[{"uuid": chosen["id"], "fixed_ip": "2001:db8:5::7"}, automatic["id"]])
    nics = taken_over(server)["arguments"]["network"]
    assert sorted(nics, key=len) == [{"uuid": automatic["id"]}, {"uuid": chosen["id"], "fixed_ip_v6": "2001:db8:5::7"}]


@pytest.mark.slow
def test_a_root_volume_with_data_volumes_running_and_shelved(cloud, taken_over):
    volume = {"destination_type": "volume", "volume_size": 1, "delete_on_termination": True}
    root = volume | {"source_type": "image", "uuid": cloud.image("cirros")["id"], "boot_index": 0}
    server = cloud.create_server(image=None, block_device_mapping_v2=[root, volume | {"source_type": "blank"}])
    cloud.attach(server, cloud.create_volume(image="debian"))
    ids = {attachment["device"]: attachment["volumeId"] for attachment in cloud.attachments(server)}
    root_device, blank, bootable = sorted(ids, key=lambda device: device[-1])

    for state in ("active", "shelved_offloaded"):
        if state != "active":
            cloud.act(server, "shelve", until="SHELVED_OFFLOADED")
        found = taken_over(server)
        assert found["arguments"]["power_state"] == state
        assert "image_id" not in found["arguments"]
        assert found["arguments"]["block_device"] == [
            {"source_type": "volume", "uuid": ids[root_device], "boot_index": 0, "delete_on_termination": True}
        ]
        assert found["attachments"] == [
            {"instance_id": server["id"], "volume_id": ids[blank], "device": blank, "delete_on_termination": True},
            {"instance_id": server["id"], "volume_id": ids[bootable], "device": bootable},
        ]


def test_ephemeral_disks_no_nic_and_values_that_no_task_could_give(cloud, taken_over):
    disk = {"source_type": "blank", "destination_type": "local", "volume_size": 1, "boot_index": -1}
    root = {"source_type": "image", "destination_type": "local", "uuid": cloud.image("cirros")["id"], "boot_index": 0}
    server = cloud.create_server(
        flavor="m1.eph",
        networks="none",
        block_device_mapping_v2=[root, disk, disk | {"guest_format": "swap"}],
        tags=[" padded ", "plain"],
        metadata={"..": "dots", "plain": "1"},
    )
    found = taken_over(server)
    assert found["all_tags"] == [" padded ", "plain"]
    assert found["arguments"].items() >= {"network_mode": "none", "tags": ["plain"], "metadata": {"plain": "1"}}.items()


@pytest.mark.slow
def test_selection_and_repeated_names(cloud, info, fleet, name, taken_over):
    twins = [cloud.create_server(name, networks="none", tags=[name, tag]) for tag in ("x", "y")]
    longer = cloud.create_server(f"{name}.1", networks="none", tags=[name])
    member = fleet(name=f"Fleet {name}", instances=[{"name": f"{name}-1"}], defaults=BARE)["members"][0]["instance"]

    def selected(**selection):
        result = info(**selection)
        assert (result["changed"], result.writes) == (False, [])
        return {found["id"]: "id" in found["arguments"] for found in result["instances"]}

    assert selected(name=name) == {twin["id"]: True for twin in twins}
    assert selected(tags=[name, "x"]) == {twins[0]["id"]: True}
    assert selected(name=f"{name}.1") == selected(id=longer["id"], tags=name) == {longer["id"]: False}
    assert selected(fleet=f"Fleet {name}") == {member["id"]: False}
    assert selected().items() >= {twins[1]["id"]: True, longer["id"]: False, member["id"]: False}.items()
    assert selected(name=f"{name}.*") == selected(id=longer["id"], name=name) == selected(fleet=name) == {}
    assert selected(tags=[]) == selected(id=cloud.image("cirros")["id"]) == {}
    assert info.check(id=UNKNOWN)["instances"] == []
    assert "id must be a UUID" in info.fails(id=name)["msg"]
    for server in (*twins, member):
        taken_over(server)
    assert info(id=longer["id"], region="RegionOne")["instances"][0]["arguments"]["region"] == "RegionOne"


@pytest.mark.slow
def test_what_others_added_to_a_managed_server_stays_unlisted(cloud, instance, name, taken_over):
    server = instance(
        name=name,
        flavor_name="m1.eph",
        block_device=[
            {"source_type": "image", "name": "cirros", "volume_size": 1, "delete_on_termination": True},
            {"source_type": "blank", "destination_type": "local", "volume_size": 1},
            {"source_type": "blank", "volume_size": 1, "delete_on_termination": True},
        ],
        network=[POOLED, {"name": "backend", "security_groups": ["db"]}],
        security_groups=["web"],
        metadata={"ours": "1", "also": "2"},
        tags=["ours"],
        user_data="#cloud-config\n",
    )["instance"]
    path = f"/servers/{server['id']}"
    cloud.set_metadata(server, theirs="3")
    cloud.nova.request("PUT", f"{path}/tags/theirs")
    found = taken_over(server)
    arguments = found["arguments"]
    nics = {nic["uuid"]: nic for nic in arguments["network"]}
    assert arguments["metadata"] == {"ours": "1", "also": "2"}
    assert (arguments["tags"], arguments["security_groups"]) == (["ours"], ["web"])
    assert nics[cloud.network("private")["id"]]["floating_ip_pool"] == cloud.network("public")["id"]
    assert nics[cloud.network("backend")["id"]]["security_groups"] == ["db"]
    assert len(found["attachments"]) == 1

    cloud.nova.post(f"{path}/os-interface", {"interfaceAttachment": {"port_id": cloud.create_port("backend")["id"]}})
    cloud.nova.delete(f"{path}/metadata/also")
    found = taken_over(server)
    assert (len(found["network"]), len(found["arguments"]["network"])) == (3, 2)
    assert not found["arguments"].keys() & {"metadata", "security_groups"}  # The new port lacks the task's group.

    instance(name=name, deletion_protection=True)
    assert taken_over(server)["arguments"]["deletion_protection"] is True
    instance(name=name, deletion_protection=False)


@pytest.mark.slow
def test_requests_do_not_grow_with_the_servers(project, info):
    network = project.create_network()

    def add(image):
        server = project.create_server(image=image, networks=[network["id"]])
        project.attach(server, project.create_volume())

    for image in ("cirros", "debian", "cirros"):
        add(image)
    few = info(cloud=project.name)
    add(project.create_image()["id"])
    more = info(cloud=project.name)
    assert [len(found["attachments"]) for found in more["instances"]] == [1] * 4
    assert all(found["image_name"] for found in more["instances"])
    assert len(more.requests) == len(few.requests) <= 12


@pytest.mark.parametrize("selector", ["name", "id", "tags", "fleet"])
def test_a_blank_selector_does_not_select_every_server(info, selector):
    for blank in (None, "", " ", *([[""], ["web", None]] if selector == "tags" else [])):
        result = info.fails(**{selector: blank})
        assert selector in result["msg"]
        assert "is blank" in result["msg"]
        assert result.requests == []


@pytest.mark.slow
def test_no_address_is_pinned_on_another_projects_network(cloud, admin, instance, name, taken_over):
    shared = admin.create_network(cidrs=["198.18.96.0/24", "2001:db8:7::/64"], shared=True)
    server = cloud.create_server(networks=[shared["id"], "backend", shared["id"]])
    (own,), (_first, second) = (
        cloud.ports(server, network_id=network["id"]) for network in (cloud.network("backend"), shared)
    )
    cloud.neutron.put(f"/ports/{second['id']}", {"port": {"security_groups": [cloud.security_group("db")["id"]]}})

    arguments = taken_over(server)["arguments"]
    pinned = [nic for nic in arguments["network"] if nic.keys() & {"fixed_ip_v4", "fixed_ip_v6"}]
    assert [(nic["uuid"], nic["fixed_ip_v4"]) for nic in pinned] == [(own["network_id"], ipv4(own))]

    cloud.delete_server(server)
    made = instance(**arguments)["instance"]
    assert len(cloud.ports(made, network_id=shared["id"])) == 2
    taken_over(made)


@pytest.mark.slow
def test_cloudbase_inits_password_is_not_among_the_arguments(cloud, bare, taken_over):
    metadata = {"admin_pass": "secret-password", "role": "db"}
    foreign = cloud.create_server(networks="none", metadata=metadata)
    assert taken_over(foreign)["arguments"]["metadata"] == {"role": "db"}
    managed = bare(metadata=metadata)["instance"]
    assert "secret-password" not in str(taken_over(managed)["arguments"])
    assert cloud.server(foreign)["metadata"] == cloud.server(managed)["metadata"] == metadata
