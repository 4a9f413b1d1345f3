"""The roles, beyond the plain life cycle that their Molecule scenarios cover."""

import base64
import datetime
import json
import socketserver
import threading

import pytest

from tests.support.cloud import ident
from tests.support.playbook import VAULT_PASSWORD, play, vaulted
from tests.support.readings import ipv4
from tests.support.samples import ON_PRIVATE, TINY

TEMPLATE = "{{ 6 * 7 }}"
LITERAL = "{% raw %}" + TEMPLATE + "{% endraw %}"  # How a user writes TEMPLATE as text.


def variables(role, given):
    return {f"{role}_{name}": value for name, value in given.items()}


def use(role, how="include_role", /, **given):
    return {f"ansible.builtin.{how}": {"name": f"stackplan.compute.{role}"}, "vars": variables(role, given)}


def show(title, expression):
    return {"name": title, "ansible.builtin.debug": {"msg": "{{ " + expression + " }}"}}


def refusal(title, task):
    """If the task succeeds, the run has no result with this title."""
    return {"block": [task], "rescue": [show(title, "ansible_failed_result.msg")]}


def with_defaults(tasks, **arguments):
    return [play(tasks, module_defaults={"group/stackplan.compute.resources": arguments})]


def devices_of(cloud, volume):
    return {each["server_id"]: each["device"] for each in cloud.volume(volume)["attachments"]}


class Greeter(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.visits += 1
        self.request.sendall(self.server.greeting)


@pytest.fixture
def listener():
    with socketserver.TCPServer(("127.0.0.1", 0), Greeter) as server:
        server.visits, server.greeting = 0, b"SSH-2.0-test\r\n"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.awx_default
@pytest.mark.slow
def test_a_boot_role_keeps_secrets_text_and_variables_to_itself(playbook, cloud, admin, name):
    full = {
        **TINY,
        "name": f"{name}-a",
        "key_pair": "key1",
        "security_groups": "web, db",
        "networks": [cloud.network("backend")["id"], {"name": "private", "access_network": True}],
        "floating_ip_pool": "public",
        "user_data": f"#!/bin/sh\necho secret-script {LITERAL}\n",
        "admin_pass": "secret-password",
        "metadata": {"text": LITERAL, "json": '{"a": true}', "since": datetime.date(2026, 1, 31)},
        "data_volumes": [{"name": f"{name}-{LITERAL}", "size": "1"}],
        "options": {"description": LITERAL, "personality": [{"file": "/etc/key", "content": "secret-file"}]},
    }
    plain = {**TINY, "networks": "private", "cloud": "{{ nothing | default(omit) }}"}
    tasks = [
        show("first", "boot_from_image_result"),
        use("boot_from_image", "import_role", name=f"{name}-b", **plain, options={"tags": ["second"]}),
        use("boot_from_image", name=f"{name}-c", **plain),
        show("last", "boot_from_image_result"),
        show("facts", "hostvars.localhost"),
    ]
    roles = [{"role": "stackplan.compute.boot_from_image", "vars": variables("boot_from_image", full)}]
    run = playbook([play(tasks, roles=roles)], diff=True, verbosity=4)

    assert "secret-" not in run.stdout + json.dumps(run.results)
    assert "WARNING" not in run.stdout
    (first,), (second,), (third,) = (cloud.servers(f"{name}-{letter}") for letter in "abc")
    user_data = base64.b64decode(admin.server(first)["OS-EXT-SRV-ATTR:user_data"]).decode()
    assert user_data == f"#!/bin/sh\necho secret-script {TEMPLATE}\n"
    assert cloud.guest(first)[0]["password"] == "secret-password"
    assert first["description"] == TEMPLATE
    assert first["metadata"] == {"text": TEMPLATE, "json": '{"a": true}', "since": "2026-01-31"}
    assert (first["key_name"], {group["name"] for group in first["security_groups"]}) == ("key1", {"web", "db"})
    assert list(devices_of(cloud, *cloud.volumes(f"{name}-{TEMPLATE}"))) == [first["id"]]
    (port,) = cloud.ports(first, network_id=cloud.network("private")["id"])
    (floating_ip,) = cloud.floating_ips(port_id=port["id"])
    assert run["first"]["msg"]["instance"]["address"] == floating_ip["floating_ip_address"]
    assert run["first"]["msg"]["instance"]["description"] == TEMPLATE

    for server in second, third:
        assert (server["key_name"], server["description"], server["metadata"]) == (None, None, {})
        assert not admin.server(server)["OS-EXT-SRV-ATTR:user_data"]
        assert cloud.attachments(server) == []
    assert "second" in second["tags"]
    assert "second" not in third["tags"]
    assert run["last"]["msg"]["instance"]["id"] == third["id"]


@pytest.mark.slow
def test_absent_keeps_data_volumes_unless_told_and_stays_in_its_cloud(playbook, cloud, other, name):
    server = other.create_server(name, networks=["other-private"])
    volume, members, namesake = other.create_volume(name), other.create_volume(f"{name}-01"), cloud.create_volume(name)
    other.attach(server, volume)
    gone = {"name": name, "state": "absent", "options": {"cloud": "other"}}

    def remove(delete):
        return [
            use("boot_from_image", **gone, data_volumes=[{"name": name, "size": 1}], **delete),
            show("result", "boot_from_image_result"),
            use("cluster", **gone, count=1, data_volumes=[{"name": "{name}", "size": 1}], **delete),
        ]

    playbook(remove({}) + remove({"delete_data_volumes": "false"}))
    assert other.servers(name) == []
    assert other.volume(volume)["status"] == other.volume(members)["status"] == "available"

    assert playbook(remove({"delete_data_volumes": "true"}))["result"]["msg"]["changed"] is True
    assert other.volume(volume) is other.volume(members) is None
    assert cloud.volume(namesake)


@pytest.mark.slow
def test_bad_variables_are_named_before_any_write(playbook, name):
    server = {**TINY, "name": name, "admin_pass": "secret-password"}
    networked = {**server, "networks": ["private"]}
    cases = {
        "needs a network in boot_from_image_networks": use("boot_from_image", **server, floating_ip_pool="public"),
        "options cannot hold state": use("boot_from_image", **networked, options={"state": "absent"}),
        "options cannot hold network": use("boot_from_image", **networked, options={"network": []}),
        "options must be a dictionary": use("boot_from_image", **networked, options="user_data=secret-script"),
        "did you mean config_drive": use("boot_from_image", **networked, options={"config_drve": True}),
        "missing required arguments: size": use("boot_from_image", **networked, data_volumes=[{"name": name}]),
        "Give only one of": use("boot_from_volume", **networked, volume="root"),
        "which is not a file": use("cluster", name=name, count=1, defaults=ON_PRIVATE, health_check="missing.yml"),
        "defaults must be a dictionary": use("cluster", name=name, count=1, defaults="admin_pass=secret-password"),
    }
    run = playbook([refusal(cause, task) for cause, task in cases.items()])
    for cause in cases:
        assert cause in run[cause]["msg"]
    assert "secret-" not in json.dumps(run.results)
    assert run.writes == []


@pytest.mark.slow
def test_a_root_volume_comes_from_a_snapshot_or_exists(playbook, cloud, name):
    root = cloud.create_volume(image="cirros")
    snapshot = cloud.create_snapshot(root)
    server = {"flavor_name": "m1.tiny", "networks": ["private"]}
    playbook(
        [
            use("boot_from_volume", name=f"{name}-a", snapshot=snapshot["name"], size=2, **server),
            use("boot_from_volume", name=f"{name}-b", volume=root["id"], **server),
        ]
    )
    (first,), (second,) = cloud.servers(f"{name}-a"), cloud.servers(f"{name}-b")
    (attachment,) = cloud.attachments(first)
    copy = cloud.volume(attachment["volumeId"])
    assert (copy["snapshot_id"], copy["size"], attachment["delete_on_termination"]) == (snapshot["id"], 2, False)
    assert devices_of(cloud, root) == {second["id"]: "/dev/vda"}


@pytest.mark.slow
def test_servers_join_the_inventory_and_ssh_is_awaited(playbook, cloud, listener, name):
    names = [cloud.create_server(f"{name}-{letter}")["name"] for letter in "ab"]
    port = listener.server_address[1]
    ssh = {"wait_for_ssh": True, "ssh_host": "127.0.0.1", "ssh_port": str(port)}
    joining = {"add_to_inventory": True, "inventory_groups": ["web", "eu"], "ssh_user": "debian"}
    hosts = "dict(groups.web | zip(groups.web | map('extract', hostvars)))"

    # Each host of the play has a server of its own.
    each = use("boot_from_image", name=name + "-{{ inventory_hostname }}", **ssh, **joining)
    local = {"ansible_connection": "local", "ansible_python_interpreter": "{{ ansible_playbook_python }}"}
    run = playbook([play([each], hosts="a,b", vars=local), play([show("hosts", hosts)])], args=["-i", "a,b"])
    assert sorted(run["hosts"]["msg"]) == names
    for server, host in run["hosts"]["msg"].items():
        assert (host["ansible_host"], int(host["ansible_port"]), host["ansible_user"]) == ("127.0.0.1", port, "debian")
        assert host["group_names"] == ["eu", "web"]
        assert host["stackplan_instance"]["id"] == cloud.servers(server)[0]["id"]
    assert listener.visits == 2
    assert run.changed == []

    members = [{"name": names[0]}, {"name": f"{name}-new", **ON_PRIVATE}]
    tasks = [
        use("boot_from_image", name=names[1]),
        use("cluster", name=name, instances=members, **joining),
        use("boot_from_image", name=names[1], **ssh),
        show("hosts", hosts),
        show("all", "groups.all"),
    ]
    preview = playbook(tasks, check=True)
    assert preview["all"]["msg"] == names[:1]
    (nic,) = cloud.ports(*cloud.servers(names[0]))
    assert preview["hosts"]["msg"][names[0]]["ansible_host"] in [ip["ip_address"] for ip in nic["fixed_ips"]]
    assert listener.visits == 2

    listener.greeting = b"HTTP/1.1 400 Bad Request\r\n"
    assert "Timeout" in playbook.fails([use("boot_from_image", name=names[0], **ssh, ssh_timeout=1)]).stdout


@pytest.mark.slow
def test_volumes_attach_in_order_and_stay_when_absent(playbook, cloud, name):
    server, rival = cloud.create_server(name), cloud.create_server()
    taken = cloud.create_volume()
    cloud.attach(rival, taken)
    first, second, shared = f"{name}-{TEMPLATE}", f"{name}-2", f"{name}-shared"
    listed = [{"name": f"{name}-{LITERAL}", "size": 1}, {"name": second, "size": 1}]
    both = f"{name}, {rival['id']}"
    run = playbook(
        [
            refusal("taken", use("data_volumes", server=name, volumes=[{"name": taken["name"]}, *listed[::-1]])),
            refusal("single", use("shared_volume", name=second, servers=both)),
            use("data_volumes", server=name, volumes=listed),
            use("shared_volume", name=shared, size=1, type="multiattach", servers=both),
            show("data", "data_volumes_result"),
            show("shared", "shared_volume_result"),
        ]
    )
    volumes = {each: ident(*cloud.volumes(each)) for each in (first, second, shared)}
    assert run["taken"]
    assert "not multiattach" in run["single"]["msg"]
    assert run["data"]["msg"]["devices"] == {first: "/dev/vdb", second: "/dev/vdc"}
    assert [volume["id"] for volume in run["data"]["msg"]["volumes"]] == [volumes[first], volumes[second]]
    assert devices_of(cloud, volumes[first]) == {server["id"]: "/dev/vdb"}
    assert run["shared"]["msg"]["devices"] == {name: "/dev/vdd", rival["id"]: "/dev/vdc"}
    assert devices_of(cloud, volumes[shared]) == {server["id"]: "/dev/vdd", rival["id"]: "/dev/vdc"}

    playbook(
        [
            use("data_volumes", server=name, volumes=listed, state="absent"),
            use("shared_volume", name=shared, servers=both, state="absent"),
        ]
    )
    assert [cloud.volume(volume)["status"] for volume in volumes.values()] == ["available"] * 3


@pytest.mark.slow
def test_cluster_checks_health_between_servers(playbook, fleet, cloud, name, tmp_path):
    fleet(name=name, count=3, defaults=ON_PRIVATE)
    one, two, three = (f"{name}-0{number}" for number in (1, 2, 3))
    check = [
        show("checked", "[cluster_member.name, cluster_member.flavor_name]"),
        {"ansible.builtin.assert": {"that": "cluster_member.name != broken"}},
    ]
    (tmp_path / "main.yml").write_text(json.dumps(check))  # The role has a file of this name too.
    bigger = {**ON_PRIVATE, "flavor_name": "m1.small", "metadata": {"text": LITERAL}}
    wanted = {"name": name, "count": 2, "defaults": bigger, "max_prune": 1, "health_check": "main.yml"}
    permitted = use("cluster", **wanted, allow_stopping_for_update=True)
    source = with_defaults([permitted, show("result", "cluster_result")], expect_plan="{{ plan }}")

    def checked(run):
        return [result["msg"] for title, result in run.tasks if title == "checked"]

    def flavors():
        return [server["flavor"]["original_name"] for each in (one, two, three) for server in cloud.servers(each)]

    # The last step would be refused, so not even the first is taken.
    unwilling = use("cluster", **{**wanted, "max_prune": 0}, allow_stopping_for_update=True)
    refused = playbook(
        with_defaults([refusal("prune", unwilling), refusal("plan", permitted)], expect_plan=[]),
        extra_vars={"broken": ""},
    )
    assert "max_prune" in refused["prune"]["msg"]
    assert "expect_plan" in refused["plan"]["msg"]
    assert refused.writes == []

    preview = playbook(source, check=True, extra_vars={"plan": []})
    assert checked(preview) == preview.writes == []
    plan = preview.stats["stackplan_plan"]

    for _attempt in range(2):  # The second run finds the first server up to date, and still may not pass it.
        assert checked(playbook.fails(source, extra_vars={"plan": plan, "broken": one})) == [[one, "m1.small"]]
        assert flavors() == ["m1.small", "m1.tiny", "m1.tiny"]

    summary = {"ANSIBLE_CALLBACKS_ENABLED": "stackplan.compute.summary"}
    run = playbook(source, extra_vars={"plan": plan, "broken": ""}, env=summary)
    assert checked(run) == [[one, "m1.small"], [two, "m1.small"]]
    assert flavors() == ["m1.small", "m1.small"]
    assert cloud.servers(two)[0]["metadata"] == {"text": TEMPLATE}
    assert run.sent(r"nova (DELETE|POST) \S*/servers/")[-1].method == "DELETE"
    result = run["result"]["msg"]
    assert (result["changed"], result["pending"]) == (True, [])
    assert [member["action"] for member in result["members"]] == ["noop", "resize", "delete"]
    assert result["members"][1]["instance"]["updated"] == cloud.servers(two)[0]["updated"]
    totals = run.stdout.partition("OPENSTACK CHANGES")[2]
    assert "1 resized, 1 deleted" in totals
    assert not {"planned", "pending"} & set(totals.lower().replace(":", " ").split())


@pytest.mark.awx_default
@pytest.mark.slow
def test_text_from_the_cloud_stays_text_in_the_inventory(playbook, cloud, listener, name):
    cloud.create_server(name, metadata={"foreign": TEMPLATE, "undefined": "{{ nothing }}"})
    ssh = {"wait_for_ssh": "y", "ssh_host": "127.0.0.1", "ssh_port": listener.server_address[1]}

    for role in (
        use("boot_from_image", name=name, add_to_inventory="y", **ssh),
        use("cluster", name=name, instances=[{"name": name}], add_to_inventory=True, **ssh),
    ):
        run = playbook([role, show("metadata", f"hostvars['{name}'].stackplan_instance.all_metadata")])
        assert run["metadata"]["msg"] == {"foreign": TEMPLATE, "undefined": "{{ nothing }}"}
    assert listener.visits == 2


@pytest.mark.awx_default
def test_a_boot_role_takes_inline_vault_values_and_nested_omit(playbook, cloud, name, tmp_path):
    (tmp_path / "password").write_text(VAULT_PASSWORD)
    (tmp_path / "secrets.yml").write_text(f"boot_from_image_admin_pass: {vaulted('secret-password', 2)}")
    role = use("boot_from_image", name=name, **TINY, networks=["private", "{{ omit }}"])

    run = playbook([role], verbosity=3, args=["-e", "@secrets.yml", "--vault-password-file", "password"])

    assert cloud.guest(*cloud.servers(name))[0]["password"] == "secret-password"
    assert "secret-password" not in run.stdout


@pytest.mark.awx_default
@pytest.mark.slow
def test_a_rollout_adds_hosts_in_the_members_order_and_publishes_no_plan(playbook, fleet, cloud, name, tmp_path):
    fleet(name=name, count=2, defaults=ON_PRIVATE, availability_zones=["az1"])
    names = [f"{name}-0{number}" for number in (1, 2, 3)]
    (tmp_path / "check.yml").write_text(json.dumps([show("checked", "groups.control")]))
    role = use(
        "cluster",
        name=name,
        count=3,
        defaults={**ON_PRIVATE, "image_name": "debian"},
        availability_zones=["az2", "az1", "az1"],  # The first member is replaced, and the second rebuilt.
        allow_replace=True,
        health_check="check.yml",
        add_to_inventory=True,
        inventory_groups=["control"],
    )
    run = playbook([role, show("all", "groups.all"), show("hosts", "groups.control | map('extract', hostvars) | list")])

    assert [result["msg"] for title, result in run.tasks if title == "checked"] == [names] * 3
    assert run["all"]["msg"] == names
    for host, member in zip(run["hosts"]["msg"], names):
        (server,) = cloud.servers(member)
        (port,) = cloud.ports(server)
        assert (host["stackplan_instance"]["id"], host["ansible_host"]) == (server["id"], ipv4(port))
    published = [each for ids in run.stats.values() for each in ids]
    assert len(published) == len(set(published)) > 0, "only the steps publish their changes"


@pytest.mark.awx_default
def test_the_roles_refuse_blank_limits_and_what_yaml_misread(playbook, name):
    server = {**TINY, "name": name, "networks": ["private"]}
    cases = {
        "limit is blank": use("cluster", name=name, state="absent", options={"limit": None}),
        "decimal number in version": use("boot_from_image", **server, metadata={"version": 1.10}),
        "boot_from_image_metadata.1.1 is a key": use("boot_from_image", **server, metadata={1.10: "a"}),
        "decimal number in build": use("cluster", name=name, count=1, defaults={"metadata": {"build": 2.0}}),
        "decimal number in tier": use("shared_volume", name=name, size=1, servers=[], metadata={"tier": 1.0}),
        "was read as a time": use("boot_from_image", **server, metadata={"since": datetime.datetime(2026, 1, 31, 12)}),
    }
    detach = use("data_volumes", server=name, volumes=[{"name": 1.10}], state="absent")
    run = playbook.fails([*(refusal(cause, task) for cause, task in cases.items()), detach])
    for cause in cases:
        assert cause in run[cause]["msg"]
    assert "volume_id was read as a boolean or a decimal number" in run.stdout
    assert run.requests == []
