"""What the roles that make servers ask of their modules."""

import pytest
import yaml

from ansible_collections.stackplan.compute.plugins.filter.ref import ref
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.deployment.arguments import LISTS
from ansible_collections.stackplan.compute.plugins.plugin_utils._roles import VARIABLES, translate
from tools.env import ROOT

UUID = "0A1B2C3D-0000-4000-8000-000000000000"
DOOMED = {
    "name": "web",
    "state": "absent",
    "delete_data_volumes": "yes",
    "data_volumes": [{"name": "{name}-data", "size": 1}],
}


def arguments(role, **variables):
    task = translate(role, variables, {})
    assert task["problems"] == []
    return task["arguments"]


@pytest.mark.parametrize("role", VARIABLES)
def test_each_documented_variable_is_read_here_or_by_the_tasks(role):
    spec = yaml.safe_load((ROOT / "roles" / role / "meta" / "argument_specs.yml").read_text())
    documented = {name.removeprefix(f"{role}_") for name in spec["argument_specs"]["main"]["options"]}
    of_the_tasks = {name for name in documented if "ssh" in name or "inventory" in name or name == "health_check"}

    assert documented - of_the_tasks == set(VARIABLES[role])


def test_blanks_leave_room_for_module_defaults_but_blank_user_data_is_a_value():
    given = {"cloud": "", "region": None, "allow_replace": None, "admin_pass": "", "user_data": "", "swap_size": "0"}

    assert arguments("boot_from_image", **given) == {"user_data": ""}


@pytest.mark.parametrize(
    ("networks", "nics"),
    [
        (f"lan, {UUID},", [{"name": "lan", "floating_ip": "198.19.0.1"}, {"uuid": f" {UUID}"}]),
        ({"port": "web"}, [{"port": "web", "floating_ip": "198.19.0.1"}]),
        (
            [{"name": "a", "access_network": "no"}, {"name": "b", "access_network": "yes"}],
            [
                {"name": "a", "access_network": "no"},
                {"name": "b", "access_network": "yes", "floating_ip": "198.19.0.1"},
            ],
        ),
    ],
)
def test_the_floating_ip_goes_to_the_access_network_or_the_first(networks, nics):
    assert arguments("boot_from_image", networks=networks, floating_ip="198.19.0.1") == {"network": nics}


def test_the_users_own_disks_go_between_the_root_and_the_data_volumes():
    own = {"source_type": "volume", "name": "logs"}
    given = {"volume": "root", "options": {"block_device": own}, "data_volumes": [{"name": "data", "size": 2}]}

    assert arguments("boot_from_volume", **given)["block_device"] == [
        {"source_type": "volume", "name": "root", "boot_index": 0, "volume_size": None},
        own,
        {"source_type": "blank", "volume_name": "data", "volume_size": 2},
    ]


@pytest.mark.parametrize(
    ("variables", "result", "doomed"),
    [
        ({"count": "2"}, {}, ["web-01", "web-02"]),
        ({"count": 1, "name_format": "5%-%d", "options": {"start_index": 7}}, {}, ["5%-7"]),
        ({"count": 1}, {"members": [{"name": "web-01"}, {"name": "unlisted"}]}, ["web-01", "unlisted"]),
        ({"count": 2}, {"pending": ["web-01"]}, ["web-02"]),
        ({"count": 2, "options": {"limit": "web-02"}}, {}, ["web-02"]),
        ({"instances": [{"name": "a"}, {"name": "b", "block_devices": []}]}, {"members": [{"name": "b"}]}, ["a"]),
        ({"count": 2, "delete_data_volumes": "false"}, {}, []),
        ({"count": 2, "state": "present"}, {}, []),
    ],
)
def test_a_cluster_deletes_only_the_volumes_that_it_gave_to_members_within_the_limit(variables, result, doomed):
    assert translate("cluster", DOOMED | variables, result)["volumes_to_delete"] == [f"{name}-data" for name in doomed]


def test_an_empty_list_of_ephemeral_disks_means_none():
    assert arguments("boot_from_image", ephemeral_disks=[]) == {"block_device": []}


def test_data_volumes_join_the_users_disks_under_either_spelling():
    given = {"defaults": {"block_devices": [{"source_type": "image"}]}, "data_volumes": [{"name": "data", "size": 2}]}

    assert [len(disks) for disks in arguments("cluster", **given)["defaults"].values()] == [2]


def test_volumes_are_deleted_only_after_a_wait_for_their_server():
    assert arguments("boot_from_image", **DOOMED, options={"wait": False})["wait"] is True


@pytest.mark.parametrize("limit", [None, "", " ", [""], ["web-01", None]], ids=repr)
def test_a_blank_limit_is_a_problem_before_any_step(limit):
    (problem,) = translate("cluster", {"name": "web", "count": 2, "options": {"limit": limit}}, {})["problems"]
    assert problem.startswith("cluster_options.limit")
    assert "is blank" in problem


@pytest.mark.parametrize("blank", [None, "", " "], ids=repr)
@pytest.mark.parametrize("variable", [*LISTS, "fleets", "limit", "options"])
def test_a_deployment_takes_no_blank_whose_absence_could_delete_more(variable, blank):
    task = translate("deployment", {"name": "shop", "state": "absent", variable: blank}, {})
    assert task["problems"] == [f"deployment_{variable} is blank: give it a value, or leave it out."]


def test_a_deployments_defaults_give_no_list_and_no_consent():
    defaults = yaml.safe_load((ROOT / "roles" / "deployment" / "defaults" / "main.yml").read_text())
    given = {
        name: defaults[f"deployment_{name}"] for name in VARIABLES["deployment"] if f"deployment_{name}" in defaults
    }
    assert arguments("deployment", **given) == {"state": "present"}


def test_a_deployment_gets_empty_lists_and_refs_as_they_are():
    given = {"limit": [], "volumes": [], "instances": [{"name": "a", "user_data": f" {ref('ports.vip.id')}\n"}]}
    assert arguments("deployment", **given, options={"parallelism": 2}) == given | {"parallelism": 2}
