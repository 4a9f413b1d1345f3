"""from_tfstate and to_playbook, on a state that OpenTofu wrote and on variations of it."""

import copy
import json
import traceback
from pathlib import Path

import pytest
from ansible.errors import AnsibleFilterError
from ansible.parsing.dataloader import DataLoader
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.stackplan.compute.plugins.filter.from_tfstate import from_tfstate
from ansible_collections.stackplan.compute.plugins.filter.to_playbook import to_playbook
from ansible_collections.stackplan.compute.plugins.module_utils._arguments.validate import plain
from ansible_collections.stackplan.compute.plugins.module_utils._tasks import attachment, instance, volume
from tests.support.repeatable import REPEATABLE

TEXT = (Path(__file__).parents[1] / "fixtures" / "opentofu" / "state.json").read_text()
STATE = json.loads(TEXT)
SECRET = "fixture-secret"
SERVER = "openstack_compute_instance_v2"
A, B, C = (f"{letter * 8}-0000-4000-8000-000000000000" for letter in "abc")
NO_IMAGE = "Attempt to boot from volume - no image supplied"
repeatably = settings(REPEATABLE, max_examples=150)


def recorded(name, kind=SERVER):
    block = next(each for each in STATE["resources"] if (each["type"], each["name"]) == (kind, name))
    return block["instances"][0]["attributes"]


def block(kind, attributes, **fields):
    return {"mode": "managed", "type": kind, "name": "x", "instances": [{"attributes": attributes, **fields}]}


def state_of(*blocks):
    return {"version": 4, "resources": list(blocks)}


def network(network_id, **attributes):
    return block("openstack_networking_network_v2", {"id": network_id, **attributes})


def server(*others, **attributes):
    """The arguments and notes of the fixture's web server, with these attributes instead."""
    result = from_tfstate(state_of(block(SERVER, recorded("web") | attributes), *others))
    (arguments,) = result["instances"]
    instance.TASK.validated(arguments)
    return arguments, " ".join(result["notes"])


def disk(source_type, destination_type="volume", **fields):
    unset = {"uuid": "", "volume_size": 0, "boot_index": 0, "delete_on_termination": False, "volume_type": ""}
    return unset | {"source_type": source_type, "destination_type": destination_type} | fields


def test_modules_count_and_for_each_become_valid_arguments():
    result = from_tfstate(TEXT)
    assert [(each["name"], "id" in each) for each in result["instances"]] == [
        *((name, False) for name in ("router", "scratch", "web-0", "web-1")),
        *[("app", True)] * 2,
    ]
    assert [(each["name"], each["size"], each["volume_type"]) for each in result["volumes"]] == [
        ("logs-1", 1, "ssd"),
        ("logs-2", 2, "ssd"),
    ]
    assert [(each["instance_id"], each["volume_id"]) for each in result["attachments"]] == [
        (app["id"], logs["id"]) for app, logs in zip(result["instances"][4:], result["volumes"])
    ]
    for key, module in (("instances", instance), ("volumes", volume), ("attachments", attachment)):
        for arguments in result[key]:
            module.TASK.validated(arguments)


def test_a_server_keeps_what_was_configured():
    web = recorded("web")
    assert from_tfstate(TEXT)["instances"][2] == {
        "name": "web-0",
        "region": "RegionOne",
        "image_id": web["image_id"],
        "flavor_name": "m1.tiny",
        "key_pair": "key1",
        "availability_zone": web["availability_zone"],
        "power_state": "active",
        "metadata": {"debug": "no", "motd": "{{ 6 * 7 }}"},
        "tags": ["frontend"],
        "network": [{"uuid": web["network"][0]["uuid"]}],
        "security_groups": ["web"],
        "scheduler_hints": {"group": web["scheduler_hints"][0]["group"]},
    }


def test_secrets_are_named_in_notes_and_never_copied():
    result = from_tfstate(TEXT)
    assert TEXT.count(SECRET) >= 3
    assert SECRET not in json.dumps(result) + to_playbook(TEXT)
    assert recorded("web")["user_data"] not in json.dumps(result)
    for address, word in (
        ("web[1]", "user_data"),
        ("web[1]", "admin_pass"),
        ("web[0]", "token"),
        ("scratch", "person"),
    ):
        assert any(f"{SERVER}.{address}" in note and word in note for note in result["notes"])
    arguments, notes = server()  # Older states mark nothing as sensitive.
    assert "admin_pass" in notes
    assert "admin_pass" not in arguments


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_as_it_is_saved_reads_like_the_parsed_form(encoding):
    parsed, data = copy.deepcopy(STATE), TEXT.replace("\n", "\r\n").encode(encoding)
    assert from_tfstate(data.decode("utf-8", "surrogateescape")) == from_tfstate(data) == from_tfstate(parsed)
    assert parsed == STATE


LEFT_OUT = {
    "a volume's server": ({"image_id": NO_IMAGE}, "image_id"),
    "a deleted image's name": ({"image_name": "Image not found"}, "image_name"),
    "a deleted flavor": ({"flavor_id": "", "flavor_name": ""}, "flavor_name"),
    "a state that is none of ours": ({"power_state": "migrating"}, "power_state"),
    "a computed host": ({"hypervisor_hostname": "compute1"}, "hypervisor_hostname"),
    "computed NICs beside a mode": ({"network_mode": "auto"}, "network"),
    "a tag that someone removed": ({"all_tags": ["other"]}, "tags"),
    "groups that a user's port never got": ({"network": [{"port": B}]}, "security_groups"),
}


@pytest.mark.parametrize(("attributes", "argument"), LEFT_OUT.values(), ids=LEFT_OUT)
def test_what_must_not_be_taken_literally_is_left_out(attributes, argument):
    assert argument not in server(**attributes)[0]


def test_values_follow_the_cloud():
    arguments, notes = server(
        power_state="shelved", metadata={"drifted": "old", "gone": "1"}, all_metadata={"drifted": "new", "theirs": "1"}
    )
    assert (arguments["power_state"], arguments["metadata"]) == ("shelved_offloaded", {"drifted": "new"})
    assert "metadata" in notes


def test_an_address_is_pinned_only_where_the_provider_cannot_have_mixed_it_up():
    def nic(name, uuid, last, **fields):
        return {"name": name, "uuid": uuid, "fixed_ip_v4": f"192.0.2.{last}", "access_network": True, **fields}

    nics = [nic("a", A, 1), nic("b", B, 2), nic("a", A, 3), nic("b", B, 4, port=C)]
    assert server(network(A), network(B), network=nics)[0]["network"] == [
        {"uuid": A, "fixed_ip_v4": "192.0.2.1"},
        {"uuid": B},
        {"uuid": A, "fixed_ip_v4": "192.0.2.3"},
        {"port": C, "access_network": True},
    ]


NOT_SURELY_OURS = {
    "another network": network(B),
    "a data source": network(A) | {"mode": "data"},
    "another login's": network(A) | {"provider": "provider.openstack.admin"},
    "shared": network(A, shared=True),
    "external": network(A, external=True),
}


@pytest.mark.parametrize("held", NOT_SURELY_OURS.values(), ids=NOT_SURELY_OURS)
def test_no_address_is_pinned_on_a_network_that_may_be_another_projects(held):
    arguments, notes = server(held, network=[{"uuid": A, "fixed_ip_v4": "192.0.2.1"}])
    assert arguments["network"] == [{"uuid": A}]
    assert "fixed_ip_v4 was left out" in notes


def test_metadata_loses_cloudbase_inits_password_and_what_a_real_run_would_refuse():
    metadata = {"admin_pass": SECRET, "peer": "http://(known after apply)/", "role": "db"}
    arguments, notes = server(metadata=metadata, all_metadata=metadata)
    assert arguments["metadata"] == {"role": "db"}
    assert "metadata key admin_pass is a secret" in notes
    assert SECRET not in to_playbook(state_of(block(SERVER, {"id": A, "name": "web", "metadata": metadata})))


def test_a_nic_of_another_resource_keeps_its_groups_and_its_place():
    web = recorded("web") | {"network_mode": "none"}
    extra = block("openstack_compute_interface_attach_v2", {"instance_id": web["id"]})
    (arguments,) = from_tfstate(state_of(block(SERVER, web), extra))["instances"]
    assert not arguments.keys() & {"security_groups", "network_mode"}


def test_swap_is_converted_from_mb():
    def swap(size):
        entry = disk("blank", "local", guest_format="swap", volume_size=size, boot_index=-1)
        arguments, notes = server(block_device=[entry])
        return arguments["block_device"][0].get("volume_size"), "swap" in notes

    assert [swap(4096), swap(512), swap(0)] == [(4, False), (None, True), (None, False)]


def test_an_imported_disk_can_never_flag_a_volume_for_deletion():
    imported = [disk("image", uuid=A, volume_size=1, boot_index=place, delete_on_termination=True) for place in (1, 3)]
    arguments, notes = server(image_id=NO_IMAGE, image_name=None, block_device=imported)
    common = {"source_type": "image", "destination_type": "volume", "uuid": A, "volume_size": 1}
    assert arguments["block_device"] == [common | {"boot_index": 0}, common | {"boot_index": 1}]
    assert "delete_on_termination" in notes


@pytest.mark.parametrize("sign", [{"force_delete": None, "image_name": None}, {"image_name": "cirros"}])
def test_the_disks_that_an_import_guessed_are_left_out(sign):
    arguments, notes = server(image_id=NO_IMAGE, block_device=[disk("image", uuid=A, volume_size=1)], **sign)
    assert "block_device" not in arguments
    assert "only guesses" in notes


def test_the_groups_of_several_nics_are_left_out():
    arguments, notes = server(network=[{"uuid": A}, {"uuid": B}], security_groups=["web", "db"])
    assert "security_groups" not in arguments
    assert "which NIC has which group" in notes


def test_an_existing_volume_is_not_grown_and_a_rebuilt_root_has_its_new_image():
    disks = [disk("image", "local", uuid=A), disk("volume", uuid=C, volume_size=50, boot_index=-1)]
    root, data = server(image_id=B, block_device=disks)[0]["block_device"]
    assert root["uuid"] == B
    assert data == {"source_type": "volume", "destination_type": "volume", "uuid": C, "boot_index": -1}


def test_data_sources_and_deposed_servers_are_not_converted():
    web = recorded("web")
    blocks = block(SERVER, web) | {"mode": "data"}, block(SERVER, web | {"id": A}, deposed="1f"), block(SERVER, web)
    result = from_tfstate(state_of(*blocks))
    assert [each["id"] for each in result["instances"]] == [web["id"]]  # The deposed one still has the name.
    assert any("yet to destroy" in note for note in result["notes"])
    assert from_tfstate(state_of())["notes"] == ["The state holds no OpenStack server, volume or attachment."]


def test_a_volume_loses_cinders_own_keys_and_an_attachment_keeps_its_tag():
    logs = recorded("data", "openstack_blockstorage_volume_v3")
    logs = logs | {"name": "", "image_id": "cirros", "metadata": {"attached_mode": "rw", "a": "b"}}
    link = {"id": f"{A}/{B}", "instance_id": A, "volume_id": B, "tag": "db", "device": "", "multiattach": True}
    blocks = block("openstack_blockstorage_volume_v3", logs), block("openstack_compute_volume_attach_v2", link)
    result = from_tfstate(state_of(*blocks))
    assert result["volumes"][0].items() >= {"id": logs["id"], "image_name": "cirros", "metadata": {"a": "b"}}.items()
    assert "name" not in result["volumes"][0]
    assert result["attachments"] == [{"instance_id": A, "volume_id": B, "tag": "db"}]


NOT_A_STATE = {
    "format 3": ({"version": 3, "modules": [{"resources": SECRET}]}, "format 3.*Upgrade"),
    "format 5": ({"version": 5, "resources": [SECRET]}, "newer than format 4"),
    "saved plan": (f"PK\x03\x04\udc80{SECRET}", "saved plan file.*state pull"),
    "JSON plan": ({"format_version": "1.2", "planned_values": SECRET}, "a plan, not a state.*state pull"),
    "show -json": ({"format_version": "1.0", "values": SECRET}, "show -json.*state pull"),
    "encrypted": ({"serial": 1, "encrypted_data": SECRET}, "encrypted.*tofu state pull"),
    "backend pointer": ({"version": 3, "backend": {"token": SECRET}, "modules": []}, "backend.*state pull"),
    "Pulumi": ({"version": 3, "deployment": SECRET}, "Pulumi.*import_project"),
    "cut short": (TEXT[: TEXT.index(SECRET) + 20], r"not valid JSON at line \d+.*cut short"),
    "binary": (f"\udc80\udcff{SECRET}", "not valid JSON"),
    "too deep": ("[" * 200_000, "not valid JSON"),
    "a path": (f"{SECRET}.tfstate", "file's name"),
    "empty": (" \n", "empty"),
    "a list": ([SECRET], "not a state"),
    "nothing": (None, "not a state"),
    "other JSON": ({"version": SECRET}, "not a Terraform state"),
    "damaged": (state_of(block(SERVER, {"id": A, "network": [SECRET]})), "damaged"),
}


@pytest.mark.parametrize(("content", "message"), NOT_A_STATE.values(), ids=NOT_A_STATE)
def test_anything_else_is_named_and_never_shown(content, message):
    with pytest.raises(AnsibleFilterError, match=message) as caught:
        from_tfstate(content)
    assert caught.value.__context__ is None
    assert SECRET not in "".join(traceback.format_exception(caught.type, caught.value, caught.tb))


def places(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [each for key, item in items for each in [(*path, key), *places(item, (*path, key))]]


@settings(repeatably, max_examples=300)
@given(
    st.sampled_from(places(STATE)), st.sampled_from([None, "", "x", 0, -7, 1.5, True, [], {}, [None], [{}], {"a": []}])
)
def test_damage_anywhere_gives_a_result_or_a_message(path, junk):
    state = holder = json.loads(TEXT)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = junk
    try:
        shown = json.dumps(from_tfstate(state))
    except AnsibleFilterError as error:
        shown = str(error)
    secrets = ["password", "file"] if "sensitive_attributes" in path else ["password", "file", "token"]
    assert not [secret for secret in secrets if f"{SECRET}-{secret}" in shown]


awkward = st.lists(
    st.sampled_from([*"{}%#:-'\"\\!&*[],|> \n\té\u2028\x85😀", "{{ x }}", "{% x %}", "no", "010", "1e3", "~", "---"]),
    max_size=6,
).map("".join)


@repeatably
@given(name=awkward, key=awkward, value=awkward, tags=st.lists(awkward, max_size=3, unique=True))
def test_any_text_gives_valid_arguments_and_survives_the_playbook(name, key, value, tags):
    metadata = {"note": value, key: "1"}
    web = recorded("web") | {
        "name": name,
        "metadata": metadata,
        "all_metadata": metadata,
        "tags": tags,
        "all_tags": tags,
    }
    state = state_of(block(SERVER, web, index_key=key) | {"module": f"module.{value}"})
    (arguments,) = from_tfstate(state)["instances"]
    assert instance.TASK.validated(arguments).items() >= arguments.items()
    assert arguments["metadata"]["note"] == value
    assert arguments.get("name") == name or arguments["id"] == web["id"]

    (play,) = plain(DataLoader().load(to_playbook(state, "mycloud")))
    defaults = play["module_defaults"]["group/stackplan.compute.openstack"]
    assert [defaults | task["stackplan.compute.os_instance_v2"] for task in play["tasks"]] == [
        arguments | {"cloud": "mycloud"}
    ]


def test_a_playbook_attaches_by_name_and_leaves_out_a_broken_server():
    def described(server_id, status, **arguments):
        link = {"instance_id": server_id, "volume_id": C}
        return {"id": server_id, "status": status, "arguments": arguments, "attachments": [link]}

    text = to_playbook([described(A, "ACTIVE", name="web"), described(B, "ERROR", name="broken")])
    assert plain(DataLoader().load(text))[0]["tasks"] == [
        {"name": "Server web", "stackplan.compute.os_instance_v2": {"name": "web"}},
        {"name": f"Attach {C} to web", "stackplan.compute.os_volume_attach_v2": {"instance": "web", "volume_id": C}},
    ]
    assert f"# The server {B} was left out" in text
    assert DataLoader().load(to_playbook([]))[0]["tasks"] == []
