"""A name means exactly that name, and one that several things share means none of them."""

import pytest

from tests.support.results import missing_from
from tests.support.samples import BARE, ON_PRIVATE, TINY

# Each name, and the near misses that a careless search would take for it or the other way round.
LOOKALIKES = {
    "web1": ["web11", "Web1", "aweb1", "web"],
    "web(1)": ["web1", "web(1", "web[1]"],
    "a.b": ["axb", "a.b.c"],
    "a|b": ["a", "b", "a\\|b"],
    "é": ["e", "è", "éé", "É"],
    "a+b & c=d#e?%20": ["a b & c=d#e?%20", "a+b & c=d#e?"],
    "^[*\\$": [".*", "^[*$"],
    "サーバー 1": ["サーバ 1"],
    "123": [1234, "0123"],
    "5f0c2a9e-7b1d-4c3a-9e8f-0a1b2c3d4e5f": ["5F0C2A9E-7B1D-4C3A-9E8F-0A1B2C3D4E5F"],
}


@pytest.fixture(scope="module")
def server(cloud):
    """One serves the whole file, since each test only renames it."""
    made = cloud.create_server(networks="none")
    yield made
    cloud.delete_server(made)


def rename(cloud, server, name):
    cloud.nova.put(f"/servers/{server['id']}", {"server": {"name": name}})


@pytest.mark.parametrize("exact", LOOKALIKES)
@pytest.mark.slow
def test_only_the_exact_name_matches(instance, cloud, server, exact):
    rename(cloud, server, exact)
    assert instance.ok(name=exact, **BARE)["instance"]["id"] == server["id"]
    for lookalike in LOOKALIKES[exact]:
        instance.ok(name=lookalike, state="absent")


def test_a_server_with_an_awkward_name_is_made_once_beside_its_lookalike(instance, name, cloud, server):
    rename(cloud, server, f"{name}x1x a-b e")
    awkward = f"{name}(1) a|b é"
    made = instance.converge(name=awkward, **BARE)["instance"]
    assert [each["id"] for each in cloud.servers(awkward)] == [made["id"]]

    instance.converge(name=awkward, state="absent")
    assert cloud.server(made) is None
    assert cloud.server(server)["status"] == "ACTIVE"


def test_a_name_that_two_servers_share_fails_and_lists_both(instance, name, cloud, server):
    rename(cloud, server, name)
    twin = cloud.create_server(name, networks="none")
    for arguments in ({"state": "absent"}, {**BARE, "allow_replace": True}):
        message = instance.refused(name=name, **arguments)["msg"]
        assert not missing_from(message, server["id"], twin["id"]), message

    instance.converge(id=twin["id"], name=name, state="absent")
    assert [each["id"] for each in cloud.servers(name)] == [server["id"]]


def test_another_projects_server_is_out_of_sight_even_for_an_admin(instance, name, cloud, server):
    rename(cloud, server, name)
    instance.ok(cloud="other", name=name, state="absent")
    instance.ok(cloud="admin", name=name, state="absent")
    assert server["id"] in instance.refused(cloud="other", id=server["id"], description="mine")["msg"]


NAMESAKES = {
    "image": ("create_image", lambda name: {"image_name": name}),
    "network": ("create_network", lambda name: {"network": [{"name": name}]}),
    "port": ("create_port", lambda name: {"network": [{"port": name}]}),
    "security group": ("create_security_group", lambda name: {"security_groups": [name]}),
    "server group": ("create_server_group", lambda name: {"scheduler_hints": {"group": name}}),
    "volume": ("create_volume", lambda name: {"block_device": [{"source_type": "volume", "name": name}]}),
}


@pytest.mark.parametrize("kind", NAMESAKES)
@pytest.mark.slow
def test_a_reference_by_name_must_match_one_thing(instance, name, cloud, kind):
    create, refer = getattr(cloud, NAMESAKES[kind][0]), NAMESAKES[kind][1]
    shared = f"{name} (a+b) & é"
    web = instance.using(name=name, **ON_PRIVATE | refer(shared))
    first = create(name=shared)
    create(name=f"{shared}2")
    assert web.check()["unverified"] == []

    second = create(name=shared)
    message = web.refused()["msg"]
    assert not missing_from(message, first["id"], second["id"]), message


def test_an_image_name_is_not_read_as_a_glance_filter(instance, name, cloud):
    image = cloud.create_image(f'in:{name},"x"')
    assert instance.check(name=name, **BARE | {"image_name": image["name"]})["instance"]["image_id"] == image["id"]


def test_an_admin_gets_the_default_group_of_its_own_project(instance, name, cloud, admin):
    assert cloud.security_group("default")["id"] != admin.security_group("default")["id"]
    network = [{"uuid": admin.create_network()["id"]}]
    preview = instance.check(cloud="admin", name=name, **TINY, network=network, security_groups=["default"])
    assert (preview["instance"]["security_groups"], preview["unverified"]) == (["default"], [])


@pytest.mark.parametrize("text", ["..", "../flavors/1", "1?x=y", "1#", "detail"])
def test_a_reference_never_names_another_url(instance, name, text):
    message = instance.refused(name=name, **BARE, flavor_id=text)["msg"]
    assert text in message
    assert "Unexpected" not in message
    assert "Unexpected" not in instance.fails(name=name, **BARE, image_id=text, key_pair=text)["msg"]


@pytest.mark.slow
def test_a_rename_onto_another_servers_name_warns(instance, cloud, server, name):
    namesake = cloud.create_server(name, networks="none")

    (warning,) = instance.converge(id=server["id"], name=name).warnings

    assert namesake["id"] in warning
