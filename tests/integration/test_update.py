"""Edits in place, which spare what others added."""

import pytest

from tests.support.readings import groups_of, record_of, tags_of
from tests.support.results import missing_from
from tests.support.samples import BARE, TINY


def test_ignored_arguments_apply_to_a_new_server(instance, name, cloud):
    web = instance.using(name=name, **BARE, ignore_changes=["metadata", "power_state", "user_data"])
    made = web.converge(metadata={"born": "yes"}, power_state="paused", user_data="one")["instance"]
    assert (cloud.server(made)["metadata"], cloud.server(made)["status"]) == ({"born": "yes"}, "PAUSED")

    web.converge(description="written beside an ignored edit", metadata={}, user_data="two")
    assert cloud.server(made)["metadata"] == {"born": "yes"}
    assert web.refused(user_data="two", ignore_changes=[]).fields == ["user_data"], "the record keeps what was applied"


def test_name_and_description_change_in_place(instance, name, cloud):
    made = instance(name=name, **BARE, description="first", user_data="x")["instance"]
    by_id = instance.using(id=made["id"].upper(), user_data="x")
    assert by_id.ok()["instance"]["name"] == name

    result = by_id.converge(name=f"{name} (é)", description="second")
    server = cloud.server(made)
    assert (server["name"], server["description"]) == (f"{name} (é)", "second")
    assert [(each["field"], each["before"], each["after"]) for each in result.changes] == [
        ("name", name, f"{name} (é)"),
        ("description", "first", "second"),
    ]
    assert not missing_from(result.preview.diff, "first -> second", "in place")
    assert instance.ok(name=f"{name} (é)", user_data="x")["unverified"] == [], "the record follows the server"

    by_id.converge(description="")
    assert not cloud.server(made)["description"]
    assert cloud.actions(made) == ["create"]


@pytest.mark.slow
def test_metadata_that_others_added_stays_unless_purged(instance, name, cloud):
    web = instance.using(name=name, **BARE)
    made = web(metadata={"role": "web", "old key": "1", "kept": "1"})["instance"]

    def metadata():
        return cloud.server(made)["metadata"]

    cloud.set_metadata(made, role="tampered", foreign="x")
    result = web.converge(metadata={"role": "web", "kept": "1", "empty": ""})
    assert metadata() == {"role": "web", "kept": "1", "empty": "", "foreign": "x"}
    assert not missing_from(result.diff, "tampered -> web", "- metadata.old key", "+ metadata.empty"), result.diff
    assert missing_from(result.diff, "foreign", "kept") == ["foreign", "kept"]
    assert result["instance"]["metadata"] == {"role": "web", "kept": "1", "empty": ""}
    assert result["instance"]["all_metadata"] == result.preview["instance"]["all_metadata"] == metadata()

    web.ok()
    web.converge(metadata={"role": "db", "empty": ""}, purge_metadata=False)
    assert metadata() == {"role": "db", "kept": "1", "empty": "", "foreign": "x"}

    web.converge(metadata={})
    assert metadata().keys() & {"role", "empty", "foreign"} == {"foreign"}

    cloud.set_metadata(made, role="now someone else's")
    web.ok(metadata={})
    web.converge(metadata={"only": 1}, purge_metadata=True)
    assert metadata() == {"only": "1"}


@pytest.mark.slow
def test_tags_that_others_added_stay_unless_purged(instance, name, cloud):
    web = instance.using(name=name, **BARE, user_data="x")
    made = web(tags=["a", "50% #1?"])["instance"]
    for tag in ("foreign", "sp1.from-a-later-release"):
        cloud.nova.put(f"/servers/{made['id']}/tags/{tag}")

    def tags():
        return tags_of(cloud.server(made))

    seen = web.ok(tags=["50% #1?", "a", "a"])["instance"]
    assert (seen["tags"], seen["all_tags"]) == (["50% #1?", "a"], ["50% #1?", "a", "foreign"])

    web.converge(tags=["a", "b"])
    assert tags() == ["a", "b", "foreign"]

    cloud.nova.delete(f"/servers/{made['id']}/tags/a")
    web.converge(tags=["a", "c"], purge_tags=False)
    assert tags() == ["a", "b", "c", "foreign"]

    too_many = [f"t{number}" for number in range(49)]
    assert "tags" in web.refused(tags=too_many)["msg"]

    web.converge(tags=[], purge_tags=True)
    assert tags() == []
    assert "sp1.from-a-later-release" in record_of(cloud.server(made))
    assert web.refused(user_data="y").fields == ["user_data"], "purging spares the record"


@pytest.mark.slow
def test_security_groups_that_others_added_stay_unless_purged(instance, name, cloud):
    foreign, open_port = cloud.create_security_group(), cloud.create_port("backend", port_security_enabled=False)
    network = [{"name": "private"}, {"name": "backend"}, {"port": open_port["id"]}]
    web = instance.using(name=name, **TINY, network=network)
    first, second = [nic["port"] for nic in web(security_groups=["web"])["instance"]["network"][:2]]

    def groups():
        return groups_of(cloud, first), groups_of(cloud, second)

    both = [cloud.security_group("web")["id"], foreign["id"]]
    cloud.neutron.put(f"/ports/{first}", {"port": {"security_groups": both}})
    warning, unfiltered = sorted(web.ok(security_groups=["web"]).warnings, key=lambda each: "port security" in each)
    assert not missing_from(warning, name, foreign["name"], "purge_security_groups")
    assert web.ok(security_groups=["web"], purge_security_groups=False).warnings == [unfiltered]
    assert web.ok().warnings == []

    result = web.converge(security_groups=["db"])
    assert groups() == (["db", foreign["name"]], ["db"])
    assert result["instance"]["security_groups"] == ["db", foreign["name"]]
    assert not missing_from(result.diff, "- security_groups: web", "+ security_groups: db"), result.diff

    web.converge(security_groups=["web"], purge_security_groups=False)
    assert groups() == (["db", foreign["name"], "web"], ["db", "web"])

    cloud.neutron.put(f"/ports/{second}", {"port": {"security_groups": []}})
    drift = web.converge(security_groups=["web"], purge_security_groups=False)
    assert groups()[1] == ["web"]
    assert "+ security_groups: web" in drift.diff

    assert "nonesuch" in web.fails(security_groups=["nonesuch"], description="harmless")["msg"]
    assert not cloud.servers(name)[0]["description"]

    web.converge(security_groups=[], purge_security_groups=True)
    assert groups() == ([], [])
    assert cloud.port(open_port)["port_security_enabled"] is False


def test_a_catalogue_that_moves_changes_no_server(instance, name, cloud, admin):
    image, flavor, network = cloud.create_image(), admin.create_flavor(), cloud.create_network()
    web = instance.using(
        name=name,
        image_name=image["name"],
        flavor_name=flavor["name"],
        network=[{"name": network["name"]}],
        allow_replace=True,
    )
    made = web()["instance"]

    cloud.update_image(image, name=f"{image['name']}-old")
    cloud.create_image(image["name"])
    assert web.ok()["instance"]["image_id"] == image["id"]

    cloud.glance.delete(f"/images/{image['id']}")
    admin.nova.delete(f"/flavors/{flavor['id']}")
    cloud.neutron.put(f"/networks/{network['id']}", {"network": {"name": "renamed"}})
    seen = web.ok()["instance"]
    assert (seen["id"], seen["image_id"], seen["flavor_id"]) == (made["id"], image["id"], flavor["id"])
    web.ok(image_id=image["id"], flavor_id=flavor["id"])
