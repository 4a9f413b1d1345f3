"""Every way to describe a new server, judged by what the cloud then holds."""

import base64
import gzip

import pytest

from tests.support.readings import addresses, disks_of, groups_of, record_of, tags_of, user_data_of
from tests.support.results import missing_from
from tests.support.samples import ABSENT_ID, BARE, SCRATCH, SWAP, TINY, UNKNOWN

USER_DATA = "#cloud-config\r\nhostname: café ☃\r\n\r\n"


@pytest.fixture
def task(instance, name):
    return instance.using(name=name)


def volumes_by_device(cloud, server):
    attachments = sorted(cloud.attachments(server), key=lambda each: each["device"])
    return [cloud.volume(each["volumeId"]) | each for each in attachments]


@pytest.mark.slow
def test_the_common_arguments_reach_the_cloud_and_come_back(task, name, cloud, admin):
    result = task.converge(
        **TINY,
        description="The shop's front",
        key_pair="key1",
        admin_pass="open sesame",
        user_data=USER_DATA,
        config_drive=True,
        availability_zone="az2",
        security_groups=["web", cloud.security_group("db")["id"]],
        network=[{"name": "private"}],
        metadata={"role": "shop", "port": 8080, "public": True},
        tags=["shop", "Blue é"],
    )

    (server,) = cloud.servers(name)
    (port,) = cloud.ports(server)
    v4, v6 = sorted(addresses(port), key=lambda address: ":" in address)
    metadata = {"role": "shop", "port": "8080", "public": "true"}
    assert server["status"] == "ACTIVE"
    assert server["description"] == "The shop's front"
    assert server["image"]["id"] == cloud.image("cirros")["id"]
    assert server["flavor"]["original_name"] == "m1.tiny"
    assert server["key_name"] == "key1"
    assert server["config_drive"] == "True"
    assert server["OS-EXT-AZ:availability_zone"] == "az2"
    assert server["metadata"] == metadata
    assert tags_of(server) == ["Blue é", "shop"]
    assert groups_of(cloud, port) == ["db", "web"]
    assert user_data_of(admin, server) == USER_DATA.encode()
    assert [event["password"] for event in cloud.guest(server)] == ["open sesame"]
    assert record_of(server)
    assert result.writes == result.sent(r"nova POST \S*/servers 202"), "the record comes with the create request"

    assert (result["action"], result["unverified"], result.warnings) == ("create", [], [])
    assert result["instance"].pop("updated") >= server["created"]
    assert result["instance"] == {
        "id": server["id"],
        "name": name,
        "description": "The shop's front",
        "config_drive": True,
        "status": "ACTIVE",
        "power_state": "active",
        "region": "RegionOne",
        "project_id": cloud.project_id,
        "availability_zone": "az2",
        "flavor_id": "1",
        "flavor_name": "m1.tiny",
        "image_id": server["image"]["id"],
        "image_name": "cirros",
        "key_pair": "key1",
        "security_groups": ["db", "web"],
        "access_ip_v4": v4,
        "access_ip_v6": v6,
        "address": v4,
        "metadata": metadata,
        "all_metadata": metadata,
        "tags": ["Blue é", "shop"],
        "all_tags": ["Blue é", "shop"],
        "deletion_protection": False,
        "created": server["created"],
        "network": [
            {
                "uuid": port["network_id"],
                "name": "private",
                "port": port["id"],
                "mac": port["mac_address"],
                "fixed_ip_v4": v4,
                "fixed_ip_v6": v6,
                "floating_ip": None,
                "access_network": False,
            }
        ],
        "volumes": [],
    }

    foreseen = result.preview["instance"]
    unknown = {key for key, value in foreseen.items() if str(value).startswith(UNKNOWN)}
    assert unknown == {"id", "created", "updated", "access_ip_v4", "access_ip_v6", "address"}
    for key in result["instance"].keys() - unknown - {"network"}:
        assert foreseen[key] == result["instance"][key], key
    assert not missing_from(result.preview.diff, name, "created", "m1.tiny", "cirros", "private", "key1", "az2")


@pytest.mark.slow
def test_pulumis_spellings_and_sloppy_typing_describe_the_same_server(task, cloud):
    image = cloud.image("cirros")["id"]
    network = cloud.create_network(cidrs=["198.18.64.0/24", "2001:db8:0:9::/64"])
    files = [{"file": "/etc/motd", "content": "héllo\r\n"}, {"file": "/etc/big", "content": "x" * 7680}]
    made = task.converge(
        image_id=image.upper(),
        image_name="an id wins over its name",
        flavor_id=2,
        flavor_name="so does this one",
        networks=[{"uuid": network["id"].upper(), "port": "", "fixed_ip_v6": "2001:0DB8:0:9:0:0:0:0ABC"}],
        personalities=files,
        config_drive="yes",
        power_state="ACTIVE",
        security_groups="web",
        tags=["a", "a"],
        key_pair="",
        availability_zone=None,
    )["instance"]

    server = cloud.server(made)
    (port,) = cloud.ports(server)
    assert (server["image"]["id"], server["flavor"]["original_name"]) == (image, "m1.small")
    assert tags_of(server) == ["a"]
    assert "2001:db8:0:9::abc" in addresses(port)
    assert made["access_ip_v6"] == "2001:db8:0:9::abc"
    assert dict(cloud.guest(server)[0]["files"]) == {each["file"]: each["content"] for each in files}
    clean = task.ok(
        image_id=image,
        flavor_id="2",
        network=[{"uuid": network["id"], "fixed_ip_v6": "2001:db8:0:9::abc"}],
        personality=files,
        config_drive=True,
        security_groups=["web"],
        tags=["a"],
    )
    assert clean["unverified"] == []
    by_name = task.check(image_name="cirros", flavor_name="m1.small", network=[{"name": network["name"]}])
    assert by_name.fields == ["record"], "names in place of ids are only noted, so that a later rename is no change"


@pytest.mark.slow
def test_several_nics_with_a_port_a_fixed_ip_and_an_access_network(task, cloud):
    port, address = cloud.create_port("private"), cloud.free_ip("backend")
    network = [
        {"name": "private"},
        {"name": "backend", "fixed_ip_v4": address, "access_network": True},
        {"port": port["name"], "name": "a port wins over its network"},
    ]
    made = task.converge(**TINY, network=network, security_groups=["web"])["instance"]

    ports = {each["id"]: each for each in cloud.ports(made)}
    assert sorted(nic["port"] for nic in made["network"]) == sorted(ports)
    assert [nic["name"] for nic in made["network"]] == ["private", "backend", "private"]
    assert [nic["access_network"] for nic in made["network"]] == [False, True, False]
    assert (made["network"][2]["port"], made["network"][2]["mac"]) == (port["id"], port["mac_address"])
    for nic in made["network"]:
        assert {nic["fixed_ip_v4"], nic["fixed_ip_v6"]} - {None} == set(addresses(ports[nic["port"]]))
        assert "web" in groups_of(cloud, nic["port"])
    assert made["access_ip_v4"] == made["address"] == address

    assert task.ok(network=network[::-1])["instance"]["network"] == made["network"][::-1]


def test_gzip_user_data_hints_and_a_stopped_start(task, cloud, admin):
    group = cloud.create_server_group(policy="affinity")
    hints = {
        "group": group["name"],
        "different_host": [ABSENT_ID],
        "query": [">=", "$free_ram_mb", "1024"],
        "target_cell": "cell1",
        "different_cell": ["cell9"],
        "build_near_host_ip": "192.0.2.0/24",
        "additional_properties": {"rack": "r7"},
    }
    packed = gzip.compress(USER_DATA.encode(), mtime=1)
    task = task.using(**BARE, scheduler_hints=hints, power_state="shutoff")
    made = task.converge(user_data_base64=base64.encodebytes(packed).decode())["instance"]

    server = cloud.nova.at("2.100").get(f"/servers/{made['id']}")["server"]
    assert (server["status"], made["power_state"]) == ("SHUTOFF", "shutoff")
    assert (cloud.ports(server), made["network"], made["address"]) == ([], [], None)
    assert user_data_of(admin, server) == packed
    assert server["server_groups"] == [group["id"]]
    assert server["scheduler_hints"] == {
        "group": [group["id"]],
        "different_host": [ABSENT_ID],
        "query": ['[">=", "$free_ram_mb", 1024]'],
        "target_cell": ["cell1"],
        "different_cell": ["cell9"],
        "build_near_host_ip": ["192.0.2.0"],
        "cidr": ["/24"],
        "rack": ["r7"],
    }
    repacked = base64.b64encode(gzip.compress(USER_DATA.encode(), mtime=2)).decode()
    task.ok(user_data_base64=repacked, scheduler_hints=[{**hints, "group": group["id"]}])


def test_an_admin_names_a_host_in_the_zone(task, admin):
    task = task.using(cloud="admin", **BARE)
    made = task.converge(availability_zone_hints="az1:compute2")["instance"]
    assert admin.server(made)["OS-EXT-SRV-ATTR:host"] == "compute2"
    assert made["availability_zone"] == "az1"
    task.ok(availability_zone="az1:compute2")
    task.ok(availability_zone="az1")


def test_multiattach_a_volume_type_and_a_hypervisor_share_one_request(task, admin, faults):
    shared = admin.create_volume(volume_type="multiattach")
    disks = [
        {"source_type": "blank", "volume_size": 1, "volume_type": "ssd"},
        {"source_type": "volume", "uuid": shared["id"], "multiattach": True},
    ]
    task = task.using(cloud="admin", **BARE, hypervisor_hostname="compute3", block_device=disks)

    faults.max_microversion(nova="2.65")
    message = task.refused()["msg"]
    assert not missing_from(message, "hypervisor_hostname", "2.74", "volume_type", "2.67", "2.65"), message

    faults.clear()
    result = task.converge()
    assert [request.microversion for request in result.sent(r"nova POST \S*/servers ")] == ["2.74"]
    assert admin.server(result["instance"])["OS-EXT-SRV-ATTR:hypervisor_hostname"] == "compute3"
    assert [each["volume_type"] for each in volumes_by_device(admin, result["instance"])] == ["ssd", "multiattach"]


@pytest.mark.slow
def test_a_root_volume_from_an_image_with_every_kind_of_data_volume(task, name, cloud):
    existing = cloud.create_volume(size=2)
    snapshot = cloud.create_snapshot(existing)
    disks = [
        {"source_type": "image", "volume_size": 5, "volume_type": "ssd", "delete_on_termination": True},
        {"source_type": "blank", "volume_size": "3", "boot_index": 1, "tag": "scratch"},
        {"source_type": "volume", "name": existing["name"], "delete_on_termination": True},
        {"source_type": "snapshot", "uuid": snapshot["id"]},
        {"source_type": "image", "name": "debian", "volume_size": 4},
        {"source_type": "blank", "volume_size": 1, "volume_name": f"{name}-data"},
    ]
    made = task.converge(**BARE, block_device=disks)["instance"]

    volumes = volumes_by_device(cloud, made)
    root, blank, old, restored, imaged, named = volumes
    assert cloud.server(made)["image"] == ""
    assert [each["size"] for each in volumes] == [5, 3, 2, 2, 4, 1]
    assert [each["delete_on_termination"] for each in volumes] == [True, False, True, False, False, False]
    assert (root["device"], root["volume_type"]) == ("/dev/vda", "ssd")
    assert root["volume_image_metadata"]["image_name"] == "cirros"
    assert blank["tag"] == "scratch"
    assert old["id"] == existing["id"]
    assert restored["snapshot_id"] == snapshot["id"]
    assert imaged["volume_image_metadata"]["image_name"] == "debian"
    assert named["name"] == f"{name}-data"
    assert {each["id"]: each["delete_on_termination"] for each in made["volumes"]} == {
        each["id"]: each["delete_on_termination"] for each in volumes
    }


@pytest.mark.parametrize("source_type", ["volume", "snapshot"])
@pytest.mark.slow
def test_a_root_from_an_existing_volume_or_its_snapshot(task, cloud, source_type):
    volume = cloud.create_volume(image="debian")
    source = volume if source_type == "volume" else cloud.create_snapshot(volume)
    disks = [{"source_type": source_type, "uuid": source["id"]}]
    result = task.converge(flavor_name="m1.tiny", network_mode="none", block_device=disks)

    (root,) = volumes_by_device(cloud, result["instance"])
    assert root["id" if source_type == "volume" else "snapshot_id"] == source["id"]
    assert (root["device"], root["delete_on_termination"]) == ("/dev/vda", False)
    assert result["unverified"] == []


def test_a_local_root_with_ephemeral_disks_and_swap_in_gigabytes(task, cloud, devcloud):
    disks = [
        {"source_type": "image", "destination_type": "local", "uuid": cloud.image("debian")["id"], "boot_index": 0},
        {**SCRATCH, "volume_size": 1, "guest_format": "ext4", "disk_bus": "scsi", "device_type": "disk"},
        {**SWAP, "volume_size": 4},
    ]
    made = task.converge(flavor_name="m1.eph", network_mode="none", block_device=disks)["instance"]

    assert (made["image_name"], made["volumes"]) == ("debian", [])
    root, ephemeral, swap = disks_of(devcloud, made, "source_type", "guest_format", "volume_size", "disk_bus")
    assert root[0] == "image"
    assert ephemeral == ("blank", "ext4", 1, "scsi")
    assert swap[:3] == ("blank", "swap", 4096)


def test_a_top_level_image_with_two_ephemeral_disks(task, admin, devcloud):
    flavor = admin.create_flavor(**{"OS-FLV-EXT-DATA:ephemeral": 3})
    disks = [{**SCRATCH, "volume_size": 1}, {**SCRATCH, "volume_size": 2}]
    made = task.converge(**BARE, flavor_id=flavor["id"], block_device=disks)["instance"]
    assert disks_of(devcloud, made, "volume_size")[1:] == [(1,), (2,)]


def test_swap_without_a_size_takes_the_flavors(task, devcloud):
    made = task.converge(**BARE, flavor_id=4, block_device=[SWAP])["instance"]
    assert ("swap", 4096) in disks_of(devcloud, made, "guest_format", "volume_size")


@pytest.mark.slow
def test_with_no_network_given_the_only_one_is_used(task, project):
    task = task.using(cloud=project.name, **TINY)
    assert "no network" in task.fails()["msg"]

    first = project.create_network()
    made = task.converge()["instance"]
    assert [port["network_id"] for port in project.ports(made)] == [first["id"]]

    second = project.create_network(cidrs=["198.18.65.0/24"])
    task.ok()
    message = task.refused(name="another")["msg"]
    assert not missing_from(message, first["name"], second["name"]), message


def test_network_mode_auto(task, other):
    made = task.converge(cloud="other", **TINY, network_mode="auto")["instance"]
    (port,) = other.ports(made)
    assert [(nic["name"], nic["port"]) for nic in made["network"]] == [("other-private", port["id"])]


def test_check_mode_on_an_empty_project_names_what_an_earlier_task_may_make(task, project):
    task = task.using(
        cloud=project.name,
        **TINY,
        key_pair="later",
        security_groups=["later"],
        network=[{"name": "later"}, {"port": UNKNOWN}],
        scheduler_hints={"group": "later"},
        block_device=[{"source_type": "volume", "uuid": UNKNOWN}, {"source_type": "volume", "name": "later"}],
    )
    arguments = ["block_device", "key_pair", "network", "scheduler_hints", "security_groups"]

    preview = task.check()
    assert (preview["changed"], preview["action"], preview["unverified"]) == (True, "create", arguments)
    origin = f"{UNKNOWN} [server {task.arguments['name']}"
    assert (preview["instance"]["id"], preview["instance"]["address"]) == (f"{origin}: id]", f"{origin}: fixed_ip_v4]")
    assert preview["instance"]["project_id"] == project.project_id
    assert preview.plan == task.check().plan

    real = task.fails(network=[{"name": "later"}], block_device=[{"source_type": "volume", "name": "later"}])
    assert not missing_from(real["msg"], *arguments), real["msg"]
    assert real.writes == []


IMPOSSIBLE = {
    "image": ({"image_name": "nonesuch"}, "image_name", "nonesuch"),
    "image id": ({"image_id": ABSENT_ID}, "image_id", ABSENT_ID),
    "flavor": ({"flavor_name": "nonesuch"}, "flavor_name", "nonesuch"),
    "flavor id": ({"flavor_id": 99}, "flavor_id", "99"),
    "zone": ({"availability_zone": "nowhere"}, "availability_zone", "nowhere"),
    "all at once": ({"image_name": "x1", "flavor_name": "x2", "availability_zone": "x3"}, "x1", "x2", "x3"),
    "neither image nor flavor": ({"image_name": None, "flavor_name": None}, "image_name", "flavor_name"),
    "unknown id": ({"id": ABSENT_ID}, ABSENT_ID),
    "swap in megabytes": (
        {"flavor_name": "m1.eph", "block_device": [{**SWAP, "volume_size": 4096}]},
        "swap",
        "GB",
    ),
    "too much ephemeral": ({"flavor_name": "m1.eph", "block_device": [{**SCRATCH, "volume_size": 5}]}, "ephemeral"),
    "no room for the record": ({"tags": [f"t{number}" for number in range(50)]}, "tags", "record"),
}


@pytest.mark.parametrize("title", IMPOSSIBLE)
@pytest.mark.slow
def test_what_cannot_boot_is_refused_in_check_mode_too(task, title):
    arguments, *words = IMPOSSIBLE[title]
    message = task.refused(**BARE | arguments)["msg"]
    assert not missing_from(message, *words), message


def test_wait_false_returns_during_the_build_and_the_next_run_waits(task, name, cloud):
    task = task.using(**BARE, metadata={"devcloud_build_seconds": 4})
    result = task(wait=False)

    (server,) = cloud.servers(name)
    assert server["status"] == result["instance"]["status"] == "BUILD"
    assert result["instance"]["id"] == server["id"]
    assert (result["changed"], result["unverified"]) == (True, ["state"])
    assert UNKNOWN not in str(result["instance"]), "the apply has happened"

    again = task.ok()["instance"]
    assert (again["id"], again["status"]) == (server["id"], "ACTIVE")


@pytest.mark.parametrize(("purge", "expected"), [(None, ["db", "web"]), (True, ["web"])])
@pytest.mark.slow
def test_a_users_port_keeps_its_own_groups_unless_they_are_purged(task, cloud, purge, expected):
    port = cloud.create_port("backend", security_groups=[cloud.security_group("db")["id"]])
    made = task.converge(**TINY, network=[{"port": port["id"]}], security_groups=["web"], purge_security_groups=purge)

    assert groups_of(cloud, port) == expected
    assert made.preview["instance"]["security_groups"] == expected
    assert len(made.warnings) == len(made.preview.warnings) == (purge is None)
