"""The deployments in examples/, each from an empty project, through its second day, and back."""

import pytest

from tests.support.deployments import contents
from tests.support.readings import groups_of, holders, ipv4, the_server, user_data_of
from tests.support.samples import public_key
from tools.env import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture
def approved(playbook, project, name):
    """Previews an example, and applies it under that approval. Then a further run must have nothing to do."""

    def apply(example, **variables):
        def run(approval=None, **options):
            given = {"cluster": name, "public_key": public_key(), **variables, **(approval or {})}
            return playbook(ROOT / "examples" / example, env={"OS_CLOUD": project.name}, extra_vars=given, **options)

        preview = run(check=True, diff=True)
        assert preview.writes == []
        applied = run({"stackplan_plan": preview.stats["stackplan_plan"]})
        assert applied.results[0]["summary"] == preview.results[0]["summary"]
        again = run()
        assert (again.changed, again.writes) == ([], [])
        return applied

    return apply


def actions(run):
    return {action: count for action, count in run.results[0]["summary"].items() if count and action != "noop"}


def server_ids(project):
    return {each["name"]: each["id"] for each in project.servers()}


def test_small_deployment(approved, project):
    assert actions(approved("deployment.yml")) == {"create": 7}
    web, (data,), (floating_ip,) = the_server(project, "web1"), project.volumes(), project.floating_ips()
    (port,) = project.ports(web)
    assert (holders(project, data), floating_ip["port_id"]) == ({web["id"]}, port["id"])
    assert groups_of(project, port) == ["web"]

    teardown = approved("deployment.yml", example_state="absent")
    details = [line for change in teardown["Shop"]["changes"] for line in change["details"]]
    assert f"volume data ({data['id']}) is detached and then DELETED" in details
    assert contents(project) == {}


def test_kubernetes_cluster(approved, project, admin, name):
    made = approved("kubernetes_cluster.yml", control_count=2, worker_count=1)

    (api,), (floating_ip,) = project.ports(name=f"{name}-api"), project.floating_ips()
    control = [the_server(project, f"{name}-control-0{number}") for number in (1, 2)]
    (bastion_port,) = project.ports(the_server(project, f"{name}-bastion"))
    (group,) = project.nova.get("/os-server-groups")["server_groups"]
    endpoint = f"https://{ipv4(api)}:6443".encode()
    assert (group["policy"], set(group["members"])) == ("anti-affinity", {each["id"] for each in control})
    assert len({each["hostId"] for each in control}) == 2
    for server in control:
        (port,) = project.ports(server)
        assert [each["ip_address"] for each in port["allowed_address_pairs"]] == [ipv4(api)]
        assert groups_of(project, port) == [f"{name}-nodes"]
        assert endpoint in user_data_of(admin, server)
    assert endpoint in user_data_of(admin, the_server(project, f"{name}-worker-01"))
    assert floating_ip["port_id"] == bastion_port["id"]
    assert made["Bastion's address"]["msg"] == floating_ip["floating_ip_address"]

    before, day_2 = server_ids(project), {"control_count": 2, "worker_count": 2, "admin_addresses": ["192.0.2.0/24"]}
    assert actions(approved("kubernetes_cluster.yml", **day_2)) == {"create": 1, "update": 1}
    worker = the_server(project, f"{name}-worker-02")
    assert server_ids(project) == before | {worker["name"]: worker["id"]}
    assert endpoint in user_data_of(admin, worker)
    rules = project.security_group(f"{name}-bastion")["security_group_rules"]
    assert [each["remote_ip_prefix"] for each in rules if each["direction"] == "ingress"] == ["192.0.2.0/24"]

    approved("kubernetes_cluster.yml", **day_2, example_state="absent")
    assert contents(project) == {}
    assert project.nova.find(f"/os-keypairs/{name}") is None


def test_batch_cluster(approved, project, name):
    def check_wiring():
        servers = server_ids(project)
        ports = {each: project.ports(name=each)[0] for each in servers}
        (shared,), (floating_ip,), login = project.volumes(), project.floating_ips(), ports[f"{name}-login"]
        assert {each: port["device_id"] for each, port in ports.items()} == servers
        assert holders(project, shared) == set(servers.values())
        assert floating_ip["port_id"] == login["id"]
        assert the_server(project, node)["metadata"] == {"login_address": ipv4(login)}
        return servers, {each: (port["id"], ipv4(port), port["mac_address"]) for each, port in ports.items()}

    node = f"{name}-node-01"
    approved("batch_cluster.yml", node_count=1)
    servers, ports = check_wiring()
    assert sorted(servers) == [f"{name}-login", node]

    approved("batch_cluster.yml", node_count=2, broken_nodes=[servers[node]])
    new_servers, new_ports = check_wiring()
    assert sorted(each for each in new_servers if new_servers[each] != servers.get(each)) == [node, f"{name}-node-02"]
    assert new_ports.items() > ports.items()

    approved("batch_cluster.yml", node_count=2, example_state="absent")
    assert contents(project) == {}
    assert project.nova.find(f"/os-keypairs/{name}") is None
