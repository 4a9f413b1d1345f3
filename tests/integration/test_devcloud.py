"""The switches of devcloud and the harness itself, on which the other tests rely."""

import base64

import openstack
import pytest

from tools.devcloud import Api, ApiError


@pytest.fixture
def client():
    """Nova on its public endpoint, as the modules see it."""
    return Api(openstack.connect(cloud="demo").compute, "2.60")


@pytest.mark.slow
def test_soft_deletion_lasts_until_the_switch_is_cleared(cloud, faults, server):
    faults.soft_delete()
    assert cloud.delete_server(server, until="SOFT_DELETED")["id"] == server["id"]
    cloud.act(server, "restore", until="ACTIVE")
    faults.clear()
    cloud.delete_server(server)
    assert cloud.server(server) is None


@pytest.mark.slow
def test_shelving_can_stop_short_of_offloading(cloud, faults, server):
    faults.stay_shelved()
    assert cloud.act(server, "shelve", until="SHELVED")["OS-EXT-STS:vm_state"] == "shelved"


@pytest.mark.slow
def test_a_resize_is_confirmed_soon(cloud, faults, server):
    cloud.act(server, "resize", {"flavorRef": "2"}, until="VERIFY_RESIZE")
    faults.auto_confirm("soon")
    assert cloud.wait_for_server(server)["flavor"]["original_name"] == "m1.small"


@pytest.mark.parametrize(("when", "seen"), [("at_once", "ACTIVE"), ("race", "VERIFY_RESIZE")])
@pytest.mark.slow
def test_a_resize_is_confirmed_ahead_of_the_client(cloud, faults, client, server, when, seen):
    faults.auto_confirm(when)
    cloud.act(server, "resize", {"flavorRef": "2"}, until="VERIFY_RESIZE")
    assert client.get(f"/servers/{server['id']}")["server"]["status"] == seen
    with pytest.raises(ApiError, match="409"):
        client.post(f"/servers/{server['id']}/action", {"confirmResize": None})
    assert cloud.wait_for_server(server)["flavor"]["original_name"] == "m1.small"


def test_passwords_and_files_reach_the_guest(cloud):
    motd = {"path": "/etc/motd", "contents": base64.b64encode(b"hello").decode()}
    server = cloud.create_server(networks="none", adminPass="first", personality=[motd])
    cloud.act(server, "changePassword", {"adminPass": "second"})
    built, changed = cloud.guest(server)
    assert (built["password"], built["files"]) == ("first", {"/etc/motd": "hello"})
    assert changed["password"] == "second"
    assert cloud.actions(server) == ["create", "changePassword"]


def test_faults_and_the_request_log_concern_clients_only(devcloud, cloud, faults, client):
    faults.rule("nova", "GET", "/flavors", status=503)
    mark = devcloud.mark()
    assert cloud.flavor("m1.tiny")["id"] == "1"
    with pytest.raises(ApiError, match="503"):
        client.get("/flavors")
    assert [repr(request) for request in devcloud.requests_since(mark)] == ["nova GET /v2.1/flavors 503"]


@pytest.mark.slow
def test_the_janitor_empties_a_project(project, admin, faults, janitor):
    network = project.create_network(routed=True)
    port = project.create_port(network, fixed_ips=[{"ip_address": project.free_ip(network)}])
    project.create_floating_ip(port)
    image = project.update_image(project.create_image(), name="renamed")
    flavor, group = admin.create_flavor(extra_specs={"a": "b"}), project.create_server_group()
    server = project.create_server(
        image="renamed",
        flavor=flavor["name"],
        networks=[{"port": port["id"]}],
        key_name="key1",
        scheduler_hints={"group": group["id"]},
    )
    volume = project.create_volume(image="cirros")
    project.attach(server, volume)
    project.create_snapshot(volume)
    faults.soft_delete()
    project.delete_server(server, until="SOFT_DELETED")
    faults.clear()

    project.wait_until(janitor.sweep, "the sweep")

    assert project.server(server) is None
    assert project.volumes() == project.ports() == project.floating_ips() == []
    assert project.glance.find(f"/images/{image['id']}") is None
    assert project.neutron.find(f"/networks/{network['id']}") is None
    assert admin.nova.find(f"/flavors/{flavor['id']}") is None


@pytest.mark.awx_default
def test_a_playbook_run_reports_its_tasks_and_stats(playbook):
    run = playbook.fails(
        """
        - {name: Greet, debug: {msg: "{{ word }} {{ lookup('env', 'OS_CLOUD') }}"}, changed_when: true}
        - set_stats: {data: {answer: [42]}}
        - {name: Stop, fail: {msg: stopped}}
        """,
        extra_vars={"word": "hello"},
    )
    assert run["Greet"]["msg"] == "hello demo"
    assert run["Stop"]["failed"]
    assert (run.changed, run.stats, run.requests) == (["Greet"], {"answer": [42]}, [])
    assert "WARNING" not in run.stdout
