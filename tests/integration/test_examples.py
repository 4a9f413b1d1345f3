"""The playbooks in examples/. Several share each ansible-playbook run, since starting one takes a while."""

import contextlib

import pytest

from tests.support.readings import (
    disks_of,
    flags,
    groups_of,
    holders,
    ipv4,
    port_on,
    the_server,
    user_data_of,
    volume_at,
)
from tools.env import ROOT

EXAMPLES = ROOT / "examples"
SERVERS = ("basic_server", "two_networks", "personality", "user_data", "existing_port", "add_security_group")
BOOT_DISKS = (
    "boot_from_new_volume",
    "boot_from_existing_volume",
    "blank_data_volume",
    "existing_data_volume",
    "ephemeral_disks",
    "swap",
)
ATTACHMENTS = ("attach_volume", "several_volumes", "multiattach")
DEPLOYMENTS = ("deployment", "kubernetes_cluster", "batch_cluster")  # In test_deployment_examples.py
SCRATCH_FLAVOR = {"OS-FLV-EXT-DATA:ephemeral": 2}


def run(playbook, examples, **options):
    first, *others = (EXAMPLES / f"{example}.yml" for example in examples)
    return playbook(first, args=others, **options)


@contextlib.contextmanager
def applied(playbook, examples, env=None):
    """Previews and applies them, yields a clean second run, and removes them."""
    preview = run(playbook, examples, env=env, check=True, diff=True)
    assert preview.writes == []
    assert run(playbook, examples, env=env).changed == preview.changed
    again = run(playbook, examples, env=env)
    assert (again.changed, again.writes) == ([], [])
    yield again
    run(playbook, examples, env=env, extra_vars={"example_state": "absent"})


def left_over(cloud):
    return [each["name"] for each in (*cloud.servers(), *cloud.volumes()) if each["name"].startswith("example-")]


def test_every_example_is_run_and_listed():
    files = {path.stem for path in EXAMPLES.glob("*.yml")}

    assert files == {*SERVERS, *BOOT_DISKS, *ATTACHMENTS, *DEPLOYMENTS, "network", "only_network", "import", "demo"}
    assert [name for name in files if f"({name}.yml)" not in (EXAMPLES / "README.md").read_text()] == []


@pytest.mark.slow
def test_servers_and_networks(playbook, cloud, admin):
    port = cloud.create_port(name="example-port")
    legacy = cloud.create_server("legacy-web", security_groups=[{"name": "db"}])
    (legacy_port,) = cloud.ports(legacy)

    with applied(playbook, SERVERS) as again:
        basic = the_server(cloud, "example-basic")
        assert (basic["status"], basic["key_name"], basic["metadata"]) == ("ACTIVE", "key1", {"role": "web"})
        assert (basic["image"]["id"], basic["flavor"]["original_name"]) == (cloud.image("cirros")["id"], "m1.small")
        assert list(basic["addresses"]) == ["private"]

        routed = the_server(cloud, "example-two-networks")
        assert set(routed["addresses"]) == {"backend", "private"}
        (floating_ip,) = cloud.floating_ips(port_id=port_on(cloud, routed, "private")["id"])
        assert again["Floating IP"]["server.instance.address"] == floating_ip["floating_ip_address"]

        (build,) = cloud.guest(the_server(cloud, "example-personality"))
        assert build["files"] == {"/etc/motd": "Managed by Ansible.\n"}

        user_data = user_data_of(admin, the_server(cloud, "example-user-data"))
        assert user_data == b"#cloud-config\npackages:\n  - nginx\n"

        assert cloud.port(port)["device_id"] == the_server(cloud, "example-port")["id"]
        assert again["The port's address"]["server.instance.access_ip_v4"] == ipv4(port)

        assert the_server(cloud, "legacy-web")["id"] == legacy["id"]
        assert groups_of(cloud, legacy_port) == ["db", "web"]

    assert left_over(cloud) == []
    assert cloud.floating_ips(id=floating_ip["id"]) == []
    assert cloud.port(port)["device_id"] == ""
    assert groups_of(cloud, legacy_port) == ["db"]


@pytest.mark.slow
def test_disks_and_attachments(playbook, cloud, admin, devcloud):
    def volume_of(name, device):
        """Whether the root is local, then the volume's size, name, image and delete_on_termination."""
        server = the_server(cloud, name)
        volume = volume_at(cloud, server, device)
        seen.append(volume["id"])
        image = volume.get("volume_image_metadata", {}).get("image_name")
        own_name = volume["name"] if volume["name"].startswith("example-") else None
        return bool(server["image"]), volume["size"], own_name, image, flags(cloud, server)[volume["id"]]

    def local_disks(name):
        disks = disks_of(devcloud, the_server(cloud, name), "source_type", "volume_size", "guest_format")
        return [(size, guest_format) for source, size, guest_format in disks if source == "blank"]

    seen = []
    admin.create_flavor("m1.scratch", **SCRATCH_FLAVOR)
    with applied(playbook, BOOT_DISKS + ATTACHMENTS) as again:
        assert volume_of("example-new-root", "vda") == (False, 5, None, "cirros", True)
        assert volume_of("example-existing-root", "vda") == (False, 5, "example-root", "cirros", False)
        assert volume_of("example-blank-data", "vdb") == (True, 1, None, None, True)
        assert volume_of("example-existing-data", "vdb") == (True, 1, "example-data", None, False)
        assert local_disks("example-ephemeral") == [(1, "ext4"), (1, None)]
        assert local_disks("example-swap") == [(4096, "swap"), (4, None)]  # Nova adds the flavor's ephemeral disk.

        assert volume_of("example-attach", "vdb") == (True, 5, "example-attach-data", None, False)
        names = [volume_of("example-volumes", device)[2] for device in ("vdb", "vdc", "vdd")]
        assert names == ["example-tables", "example-logs", "example-backups"]
        assert again["Device of each volume"]["msg"] == dict(zip(names, ("/dev/vdb", "/dev/vdc", "/dev/vdd")))
        (shared,) = cloud.volumes("example-shared")
        assert holders(cloud, shared) == {the_server(cloud, f"example-node{number}")["id"] for number in (1, 2)}

    assert left_over(cloud) == []
    assert list(filter(cloud.volume, seen)) == []


@pytest.mark.slow
def test_network(playbook, project):
    with applied(playbook, ["network"], {"OS_CLOUD": project.name}) as again:
        port = port_on(project, the_server(project, "example-shop"), "example-shop")
        (floating_ip,) = project.floating_ips(port_id=port["id"])
        assert again["Public address"]["floating_ip"]["address"] == floating_ip["floating_ip_address"]
        assert groups_of(project, port) == ["example-shop"]

    assert project.servers() == []
    for kind in ("networks", "routers", "floatingips"):
        assert project.neutron.get(f"/{kind}", project_id=project.project_id)[kind] == []
    assert [each["name"] for each in project.neutron.get("/security-groups")["security_groups"]] == ["default"]


@pytest.mark.slow
def test_only_network(playbook, project):
    env = {"OS_CLOUD": project.name}
    project.create_network("first")

    with applied(playbook, ["only_network"], env):
        assert list(the_server(project, "example-only-network")["addresses"]) == ["first"]
    assert project.servers() == []

    project.create_network("second")
    refusal = playbook.fails(EXAMPLES / "only_network.yml", env=env)
    assert "first" in refusal["Server"]["msg"]
    assert "second" in refusal["Server"]["msg"]
    assert refusal.writes == []


@pytest.mark.slow
def test_import(playbook, project, admin, tmp_path):
    flavor = admin.create_flavor(**SCRATCH_FLAVOR)["id"]
    project.create_network("a")
    project.create_network("b", cidrs=["198.18.65.0/24"])
    image = {"source_type": "image", "uuid": project.image("cirros")["id"], "boot_index": 0}
    blank = {"source_type": "blank", "volume_size": 1, "boot_index": -1}
    local, volume = {"destination_type": "local"}, {"destination_type": "volume", "volume_size": 1}
    servers = {
        "plain": {"metadata": {"motd": "{{ 6 * 7 }}"}},
        "ephemeral": {"flavor": flavor, "block_device_mapping_v2": [image | local, blank | local, blank | local]},
        "three-nics": {"networks": ["a", "b", "a"]},
        "volumes": {"image": None, "block_device_mapping_v2": [image | volume, blank | volume]},
    }
    booting = [project.create_server(name, **{"networks": ["a"]} | each, wait=False) for name, each in servers.items()]
    ids = {project.wait_for_server(server)["id"] for server in booting}
    output = tmp_path / "imported.yml"
    options = {"env": {"OS_CLOUD": project.name}, "extra_vars": {"output_file": str(output)}}

    assert run(playbook, ["import"], check=True, **options).changed == ["Playbook"]
    assert not output.exists()
    assert run(playbook, ["import"], **options).writes == []
    both = playbook(EXAMPLES / "import.yml", args=[output], **options)

    assert (both.changed, both.writes) == ([], [])
    instances = {each["instance"]["name"]: each["instance"] for each in both.results if "instance" in each}
    assert {instance["id"] for instance in instances.values()} == ids
    assert instances["plain"]["metadata"] == {"motd": "{{ 6 * 7 }}"}
    assert sorted(nic["name"] for nic in instances["three-nics"]["network"]) == ["a", "a", "b"]
    attached = [each["attachment"]["volume_id"] for each in both.results if "attachment" in each]
    assert attached == [volume_at(project, instances["volumes"], "vdb")["id"]]
