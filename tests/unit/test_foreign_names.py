"""An argument name pasted from another tool gets an error that names ours."""

from importlib import import_module

import pytest

from ansible_collections.stackplan.compute.plugins.module_utils._arguments.foreign_names import FOREIGN_NAMES
from ansible_collections.stackplan.compute.plugins.module_utils._errors import ArgumentError
from tests.support.tasks import TASKS

PLACES = {
    "server": ("instance", lambda pasted: pasted),
    "NIC": ("instance", lambda pasted: {"network": [pasted]}),
    "fleet": ("fleet", lambda pasted: {"defaults": pasted}),
    "volume": ("volume", lambda pasted: pasted),
    "attachment": ("attachment", lambda pasted: pasted),
    "info": ("info", lambda pasted: pasted),
    "rule": ("security_group", lambda pasted: {"rules": [pasted]}),
} | {
    task: (task, lambda pasted: pasted)
    for task in ("security_group", "port", "floating_ip", "key_pair", "server_group", "network", "subnet", "router")
}


def error(place, *names):
    module, wrap = PLACES[place]
    with pytest.raises(ArgumentError) as caught:
        import_module(f"{TASKS}.{module}").TASK.validated(wrap(dict.fromkeys(names, "pasted-value")) | {"unknown": 1})
    return str(caught.value)


@pytest.mark.parametrize(
    ("place", "theirs", "ours"),
    [
        ("server", "image", "image_name or image_id"),
        ("server", "flavor", "flavor_name or flavor_id"),
        ("server", "key_name", "key_pair"),
        ("server", "userdata", "user_data"),
        ("server", "nics", "network"),
        ("server", "auto_ip", "network.floating_ip_pool"),
        ("server", "volume_size", "block_device.volume_size"),
        ("server", "machine_type", "flavor_name"),
        ("NIC", "net-name", "name"),
        ("fleet", "key_name", "key_pair"),
        ("volume", "volume_size", "size"),
        ("volume", "volume", "source_vol_id"),
        ("attachment", "server", "instance_id"),
        ("info", "server", "name"),
        ("security_group", "security_group_rules", "rules"),
        ("rule", "ether_type", "ethertype"),
        ("subnet", "network_name", "network"),
        ("subnet", "allocation_pool_start", "allocation_pools.start"),
        ("router", "network", "external_network"),
        ("router", "interfaces", "subnets"),
        ("floating_ip", "network", "pool"),
        ("key_pair", "public_key_file", "public_key"),
    ],
)
def test_the_error_names_ours(place, theirs, ours):
    message = error(place, theirs)
    assert f"{theirs} is not an option here: use {ours};" in message.removesuffix(".") + ";"
    assert "pasted-value" not in message


def test_a_whole_pasted_task_is_explained_at_once():
    assert error("server", "image", "flavor", "key_name", "userdata", "nics").count("here: use") == 5


def test_pulumis_camel_case_gets_a_suggestion():
    assert "flavorName is not an option: did you mean flavor_name?" in error("server", "flavorName")


def test_nothing_is_offered_that_the_module_lacks():
    assert "key_pair" not in error("volume", "key_name")


@pytest.mark.parametrize("theirs", FOREIGN_NAMES)
def test_every_suggestion_is_offered_somewhere(theirs):
    offers = [error(place, theirs).partition(f"{theirs} is not an option here: use ")[2] for place in PLACES]
    offered = {name for offer in offers for name in offer.split(";")[0].removesuffix(".").split(" or ")}
    assert offered >= set(FOREIGN_NAMES[theirs])
