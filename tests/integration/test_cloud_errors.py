"""What the cloud refuses or lacks becomes a sentence with the cause and the request id."""

import pytest

from tests.support.results import REQUEST_ID, sentence
from tests.support.samples import blank


def test_a_server_quota_leaves_no_port_behind(bare, project, admin):
    network = project.create_network()
    admin.nova.put(f"/os-quota-sets/{project.project_id}", {"quota_set": {"instances": 0}})
    bare = bare.using(cloud=project.name)
    assert not sentence(bare.fails(), "quota", "instances", has_request_id=True)["changed"]

    own_port = [{"uuid": network["id"], "vnic_type": "normal", "port_security_enabled": False}]
    sentence(bare.fails(network_mode=None, network=own_port), "quota", has_request_id=True)
    assert project.servers() == project.ports(network_id=network["id"], device_owner="") == []


def test_port_and_volume_quotas(bare, project, admin):
    network = project.create_network()
    admin.neutron.put(f"/quotas/{project.project_id}", {"quota": {"port": 0}})
    admin.cinder.put(f"/os-quota-sets/{project.project_id}", {"quota_set": {"gigabytes": 0}})
    bare = bare.using(cloud=project.name)

    own_port = [{"uuid": network["id"], "port_security_enabled": False}]
    sentence(bare.fails(network_mode=None, network=own_port), "quota", "port", has_request_id=True)
    named = [blank(volume_name="data")]
    sentence(bare.fails(block_device=named), "quota", "gigabytes", has_request_id=True)
    assert project.servers() == []


def test_no_host_fails_with_novas_fault_each_time_and_absent_still_works(bare, name, cloud, admin):
    flavor = admin.create_flavor(extra_specs={"trait:HW_GPU_API_VULKAN": "required"})
    bare = bare.using(flavor_name=flavor["name"])

    first = sentence(bare.fails(), "No valid host", has_request_id=True)
    (server,) = cloud.servers(name)
    assert (server["status"], first["changed"]) == ("ERROR", True)
    assert server["id"] in first["msg"]

    sentence(bare.refused(allow_rebuild=True), "No valid host", "allow_replace")
    bare.converge(state="absent")
    assert cloud.server(server) is None


def test_a_policy_refusal_quotes_the_request_id_in_novas_log(bare, devcloud):
    result = sentence(bare.fails(hypervisor_hostname="compute1"), "policy", "403", has_request_id=True)
    assert REQUEST_ID.search(result["msg"])[0] in (devcloud.directory / "logs" / "nova.log").read_text()
    assert not result["changed"]


@pytest.fixture
def without_cinder(admin):
    services = admin.keystone.get("/services")["services"]
    cinders = {service["id"] for service in services if service["type"] in ("block-storage", "volumev3")}
    endpoints = admin.keystone.get("/endpoints", interface="public")["endpoints"]

    def enable(enabled):
        for endpoint in endpoints:
            if endpoint["service_id"] in cinders:
                admin.keystone.request("PATCH", f"/endpoints/{endpoint['id']}", json={"endpoint": {"enabled": enabled}})

    enable(False)
    yield
    enable(True)


@pytest.mark.slow
def test_a_cloud_without_a_volume_service(bare, name, cloud, without_cinder):
    sentence(bare.refused(block_device=[blank(volume_name="data")]), "block-storage")
    made = bare.converge(network_mode=None, network=[{"name": "private"}])["instance"]
    assert cloud.server(made)["status"] == "ACTIVE"
    bare.converge(state="absent")
    assert cloud.servers(name) == []
