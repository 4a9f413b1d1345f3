"""What a running server depends on is not deleted, and is only cut off with consent."""

from types import SimpleNamespace

import pytest

from tests.support.cloud import unique
from tests.support.results import sentence, told
from tests.support.samples import TINY, public_key

CONSENT = "allow_stopping_for_update"
ADDRESS = "198.18.64.20"


@pytest.fixture(scope="module")
def shop(tasks, instance, cloud, clouds_yaml, janitor):
    """A running server and one task of each kind, all with one name. Each test leaves them as they were."""
    name = unique("shop")
    arguments = {
        "network": {},
        "subnet": {"network": name, "cidr": "198.18.64.0/24"},
        "router": {"external_network": "public", "subnets": [name]},
        "security_group": {},
        "port": {"network": name, "fixed_ips": [{"ip_address": ADDRESS}], "security_groups": [name]},
        "floating_ip": {"pool": "public"},
        "key_pair": {"public_key": public_key()},
        "server_group": {"policy": "anti-affinity"},
    }
    listed = {kind: getattr(tasks, kind).using(name=name, **each) for kind, each in arguments.items()}
    listed["instance"] = instance.using(
        name=name, network=[{"port": name}], key_pair=name, scheduler_hints={"group": name}, **TINY
    )
    ids = {kind: task()[kind]["id"] for kind, task in listed.items()}
    yield SimpleNamespace(name=name, ids=ids, **listed)
    for task in reversed(listed.values()):
        task(state="absent")


@pytest.mark.parametrize("kind", ["network", "subnet", "router", "security_group", "port", "key_pair", "server_group"])
def test_what_a_server_uses_is_not_deleted(shop, kind):
    sentence(getattr(shop, kind).refused(state="absent", allow_replace=True), "in use by", f"the server {shop.name}")


@pytest.mark.parametrize(
    ("kind", "edit"),
    [
        ("router", {"subnets": []}),
        ("router", {"external_network": "none"}),
        ("router", {"admin_state_up": False}),
        ("network", {"admin_state_up": False}),
        ("subnet", {"enable_dhcp": False}),
        ("port", {"admin_state_up": False}),
        ("port", {"fixed_ips": [{"ip_address": "198.18.64.21"}]}),
    ],
)
def test_cutting_a_running_server_off_needs_consent(shop, kind, edit):
    sentence(getattr(shop, kind).refused(**edit), f"cuts off the server {shop.name}", CONSENT)


def test_with_consent_it_is_cut_off_and_the_way_back_needs_none(shop, cloud):
    shop.port(admin_state_up=False, **{CONSENT: True})
    assert not cloud.port(shop.ids["port"])["admin_state_up"]

    shop.port(admin_state_up=True)
    assert cloud.port(shop.ids["port"])["admin_state_up"]


@pytest.mark.slow
def test_a_stopped_server_is_cut_off_without_consent(shop, cloud):
    cloud.act(shop.ids["instance"], "os-stop", until="SHUTOFF")

    shop.router.converge(subnets=[], external_network="none")

    assert cloud.ports(shop.ids["router"]) == []
    shop.router.converge()
    cloud.act(shop.ids["instance"], "os-start", until="ACTIVE")


@pytest.mark.parametrize(
    ("kind", "edit", "words"),
    [
        ("subnet", {"cidr": "198.18.64.0/23"}, "never replaced"),
        ("subnet", {"network": "backend"}, "never replaced"),
        ("port", {"network": "backend", "fixed_ips": None}, "never replaced"),
        ("floating_ip", {"address": "198.19.15.254"}, "never replaced"),
        ("server_group", {"policy": "affinity"}, "never replaced"),
        ("server_group", {"max_server_per_host": 2}, "never replaced"),
        ("port", {"mac_address": "fa:16:3e:00:00:99"}, "unplug it first"),
        ("security_group", {"stateful": False}, "while no port has the group"),
    ],
)
def test_what_cannot_be_edited_is_refused_whatever_the_consent(shop, kind, edit, words):
    sentence(getattr(shop, kind).refused(**edit, allow_replace=True), next(iter(edit)), words)


def test_a_floating_ip_holds_its_router_and_leaves_a_running_server_with_consent(shop, cloud):
    address = shop.floating_ip(port=shop.name)["floating_ip"]["address"]
    assert cloud.floating_ips(floating_ip_address=address)[0]["port_id"] == shop.ids["port"]

    sentence(shop.router.fails(subnets=[], **{CONSENT: True}), f"the floating IP {address}", "nothing was changed")
    sentence(shop.floating_ip.refused(port="none"), f"cuts off the server {shop.name}")
    assert f"the server {shop.name}" in told(shop.floating_ip.check(state="absent"))

    shop.floating_ip(port="none", **{CONSENT: True})
    assert cloud.floating_ips(floating_ip_address=address)[0]["port_id"] is None


@pytest.mark.slow
def test_a_named_floating_ip_and_port_outlive_their_server(tasks, instance, cloud, name):
    floating_ip = tasks.floating_ip.using(name=f"{name} Www", pool="public")
    floating_id = floating_ip()["floating_ip"]["id"]
    port = tasks.port.using(name=name, network="backend")
    port_id = port()["port"]["id"]
    nics = [{"name": "private", "floating_ip": f"{name} Www"}, {"port": name}]
    web = instance.using(name=name, network=nics, availability_zone="az1", **TINY)

    def holder():
        (found,) = cloud.floating_ips(id=floating_id)
        return found["port_id"] and cloud.port(found["port_id"])["device_id"]

    old = web.converge()["instance"]["id"]
    assert holder() == old
    new = web.converge(availability_zone="az2", allow_replace=True)["instance"]["id"]
    assert old != new == holder() == cloud.port(port_id)["device_id"]
    floating_ip.ok()
    port.ok()

    web(state="absent")

    assert holder() is None
    assert floating_ip.ok()["floating_ip"]["id"] == floating_id
    assert port.ok()["port"]["id"] == port_id
