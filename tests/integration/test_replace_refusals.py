"""All that a replacement needs is checked while the old server still exists."""

from tests.support.readings import ipv4
from tests.support.samples import BARE, ELSEWHERE, PRIVATE, blank, existing


def test_it_is_refused_until_permitted_and_possible(web, cloud):
    web = web.using(availability_zone="az1")
    old = web()["instance"]
    port = cloud.create_port(fixed_ips=[{"ip_address": cloud.free_ip()}])
    causes = {
        "availability_zone": {"availability_zone": "az2"},
        "config_drive": {"config_drive": True},
        "scheduler_hints": {"scheduler_hints": {"group": cloud.create_server_group()["name"]}},
        "network_mode": {"network": None, "network_mode": "none"},
        "block_device": {"block_device": [blank()]},
    }
    for field, arguments in causes.items():
        result = web.refused(**arguments, allow_rebuild=True, metadata={"harmless": "yes"})
        assert result["action"] == "replace"
        assert field in result.fields
        assert field in result["msg"]
        assert "allow_replace" in result["msg"]

    impossible = {
        "no-image": {"image_name": "no-image"},
        "no-flavor": {"flavor_name": "no-flavor"},
        "50 GB": {"image_name": cloud.create_image(min_disk=50)["name"]},
        "no-zone": {"availability_zone": "no-zone"},
        "no-type": {"block_device": [blank(volume_type="no-type")]},
        "ephemeral": {"block_device": [blank(destination_type="local")]},
        ipv4(port): {"network": [{**PRIVATE, "fixed_ip_v4": ipv4(port)}]},
        "never replaced": {"id": old["id"]},
    }
    for cause, arguments in impossible.items():
        assert cause in web.refused(**ELSEWHERE | arguments)["msg"]

    not_made_yet = {
        "no-key": {"key_pair": "no-key"},
        "no-group": {"security_groups": ["no-group"]},
        "no-network": {"network": [{"name": "no-network"}]},
        "no-port": {"network": [{"port": "no-port"}]},
        "no-volume": {"block_device": [existing("no-volume", boot_index=-1)]},
    }
    for cause, arguments in not_made_yet.items():
        result = web.fails(**ELSEWHERE, **arguments, create_before_destroy=False)
        assert cause in result["msg"]
        assert result.writes == []
    assert cloud.actions(old) == ["create"]


def test_quota_is_checked_first(instance, project, admin, name):
    web = instance.using(cloud=project.name, name=name, **BARE)
    old = web(availability_zone="az1")["instance"]
    admin.nova.put(f"/os-quota-sets/{project.project_id}", {"quota_set": {"instances": 1, "ram": 512}})

    assert "create_before_destroy" in web.refused(**ELSEWHERE)["msg"]
    assert "ram" in web.refused(**ELSEWHERE, create_before_destroy=False, flavor_name="m1.small")["msg"]
    assert project.server(old)["status"] == "ACTIVE"
