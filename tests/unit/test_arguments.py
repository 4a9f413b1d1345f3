"""The arguments of os_instance_v2: what users type has one clean form, or gets one error that names each cause."""

import base64
import copy
import datetime
import gzip
import json

import pytest

from ansible_collections.stackplan.compute.plugins.module_utils._cloud.secrecy import Scrubber
from ansible_collections.stackplan.compute.plugins.module_utils._errors import ArgumentError
from ansible_collections.stackplan.compute.plugins.module_utils._tasks import attachment, fleet
from ansible_collections.stackplan.compute.plugins.module_utils._tasks.instance import TASK
from tests.support.results import missing_from
from tests.support.samples import SWAP

UUID = "5f0c2a9e-7b1d-4c3a-9e8f-0a1b2c3d4e5f"
SECRET = "hunter2-s3cret"
BLANK = {"source_type": "blank", "volume_size": 1}
FILE = {"file": "/etc/motd", "content": "hello"}
NOON = datetime.datetime(2024, 5, 1, 12)
UNKNOWN = "(known after apply) [server db: fixed_ip_v4 on private]"
SHORT_OF_USER_DATA_LIMIT = "#" * 49148


def encoded(data):
    return base64.b64encode(data).decode()


def cleaned(arguments):
    return TASK.validated({"name": "web", **arguments})


def error(arguments):
    with pytest.raises(ArgumentError) as caught:
        cleaned(arguments)
    return str(caught.value)


def cases(table):
    return [pytest.param(*row, id=title) for title, row in table.items()]


def disk(**entry):
    return {"block_device": [entry]}


def nic(**entry):
    return {"network": [{"name": "private", **entry}]}


AS_TYPED = {
    "numeric flavor id": ({"flavor_id": 2}, {"flavor_id": "2"}),
    "numeric name": ({"name": 123}, {"name": "123"}),
    "name with a line end": ({"name": " web\n"}, {"name": "web"}),
    "quoted size": (disk(source_type="blank", volume_size="20"), disk(source_type="blank", volume_size=20)),
    "size from a division": (disk(source_type="blank", volume_size=20.0), disk(source_type="blank", volume_size=20)),
    "yes": ({"config_drive": "yes"}, {"config_drive": True}),
    "templated false": ({"allow_replace": "False"}, {"allow_replace": False}),
    "status as power state": ({"power_state": "ACTIVE"}, {"power_state": "active"}),
    "upper-case id": ({"id": UUID.upper()}, {"id": UUID}),
    "upper-case image id": ({"image_id": UUID.upper()}, {"image_id": UUID}),
    "upper-case network id": (nic(uuid=UUID.upper()), nic(uuid=UUID)),
    "upper-case port id": (nic(port=UUID.upper()), nic(port=UUID)),
    "upper-case group id": ({"security_groups": [UUID.upper()]}, {"security_groups": [UUID]}),
    "upper-case volume id": (disk(source_type="volume", uuid=UUID.upper()), disk(source_type="volume", uuid=UUID)),
    "upper-case MAC": (nic(mac="FA:16:3E:00:00:0A"), nic(mac="fa:16:3e:00:00:0a")),
    "long IPv6": (nic(fixed_ip_v6="2001:0DB8:0:0:0:0:0:00AB"), nic(fixed_ip_v6="2001:db8::ab")),
    "one tag": ({"tags": "blue"}, {"tags": ["blue"]}),
    "one group": ({"security_groups": "web"}, {"security_groups": ["web"]}),
    "groups with commas": ({"security_groups": "web, db"}, {"security_groups": ["web", "db"]}),
    "one network": ({"network": {"name": "private"}}, nic()),
    "repeated tag": ({"tags": ["a", "b", "a"]}, {"tags": ["a", "b"]}),
    "repeated group": ({"security_groups": ["web", "web"]}, {"security_groups": ["web"]}),
    "numeric tag": ({"tags": [2024]}, {"tags": ["2024"]}),
    "metadata of every type": (
        {"metadata": {"on": True, "count": 3, "ratio": "1.5", "day": datetime.date(2024, 5, 1), 7: "seven"}},
        {"metadata": {"on": "true", "count": "3", "ratio": "1.5", "day": "2024-05-01", "7": "seven"}},
    ),
    "date as trigger": ({"rebuild_trigger": datetime.date(2024, 5, 1)}, {"rebuild_trigger": "2024-05-01"}),
    "time as trigger": ({"rebuild_trigger": NOON}, {"rebuild_trigger": "2024-05-01T12:00:00"}),
    "folded description": ({"description": "A server\n"}, {"description": "A server"}),
    "region_name": ({"region_name": "One"}, {"region": "One"}),
    "an option and its alias, alike": ({"region": "One", "region_name": "One"}, {"region": "One"}),
    "networks": ({"networks": [{"name": "private"}]}, nic()),
    "block_devices": ({"block_devices": [BLANK]}, {"block_device": [BLANK]}),
    "personalities": ({"personalities": [FILE]}, {"personality": [FILE]}),
    "plural hints in a one-item list": (
        {"scheduler_hints": [{"same_hosts": [UUID], "different_hosts": UUID, "different_cells": ["c"]}]},
        {"scheduler_hints": {"same_host": [UUID], "different_host": [UUID], "different_cell": ["c"]}},
    ),
    "query as JSON": (
        {"scheduler_hints": {"queries": ['[">=", "$free_ram_mb", "1024"]']}},
        {"scheduler_hints": {"query": [">=", "$free_ram_mb", "1024"]}},
    ),
    "vendor_options in a one-item list": (
        {"vendor_options": [{"detach_ports_before_destroy": "true"}]},
        {"vendor_options": {"detach_ports_before_destroy": True}},
    ),
    "null in a NIC": (nic(uuid=None, port="", fixed_ip_v4=""), nic()),
    "null in a disk": (disk(**BLANK, uuid="", volume_type="", boot_index=None), disk(**BLANK)),
    "size 0": (disk(source_type="volume", uuid=UUID, volume_size=0), disk(source_type="volume", uuid=UUID)),
    "null in metadata": ({"metadata": {"a": "b", "c": None}}, {"metadata": {"a": "b"}}),
    "null expect_plan": ({"expect_plan": None}, {"expect_plan": []}),
    "blank expect_plan": ({"expect_plan": ""}, {"expect_plan": []}),
}

KEPT = {
    "CRLF user data": {"user_data": "#cloud-config\r\nhostname: café ☃\r\n\r\n"},
    "indented user data": {"user_data": "  x \n"},
    "user data that happens to be base64": {"user_data": "abcd"},
    "password with spaces": {"admin_pass": " pass word "},
    "empty file": {"personality": [{"file": "/etc/empty", "content": ""}]},
    "nothing, which is not omitted": {"description": "", "user_data": "", "tags": [], "metadata": {}, "network": []},
    "an id beside its name": {"image_id": UUID, "image_name": "a", "flavor_id": "1", "flavor_name": "b"},
    "one network twice": {"network": [{"name": "a"}, {"name": "b"}, {"name": "a"}]},
    "ids yet to be made": {"id": "(known after apply)", **nic(uuid="(known after apply)")},
    "longest metadata beside a placeholder": {"metadata": {"k": UNKNOWN + "v" * 255 + UNKNOWN}},
    "longest encoded data beside a placeholder": {"user_data_base64": encoded(bytes(49149) + UNKNOWN.encode())},
    "placeholder as a tag": {"tags": [UNKNOWN * 2]},
    "decimal in a query": {"scheduler_hints": {"query": [">=", "$free_ram_mb", 0.5]}},
    "zone with a host": {"availability_zone_hints": "az1:compute1:node1"},
    "longest name": {"name": "n" * 255},
    "longest description": {"description": "d" * 255},
    "longest tag": {"tags": ["t" * 60]},
    "longest metadata": {"metadata": {"k" * 255: "v" * 255}},
    "longest user data": {"user_data": SHORT_OF_USER_DATA_LIMIT + "#"},
    "longest file": {"personality": [{"file": "/" + "p" * 254, "content": "c" * 7680}]},
}

WRONG = {
    "no name": ({"name": None}, "name or id is required"),
    "typo": ({"flavour_name": "a"}, "flavour_name", "flavor_name"),
    "nested typo": (nic(fixed_ip="1.2.3.4"), "network[0].fixed_ip", "fixed_ip_v"),
    "openstack.cloud's name": ({"key_name": "a"}, "key_name", "key_pair"),
    "alias differs": ({"region": "One", "region_name": "Two"}, "region and region_name"),
    "plural differs": ({**nic(), "networks": [{"name": "b"}]}, "network and networks"),
    "state": ({"state": "stopped"}, "state", "present, absent"),
    "power state": ({"power_state": "running"}, "power_state", "active", "shutoff"),
    "power state off, read as false": ({"power_state": False}, "power_state"),
    "version read as a decimal": ({"image_name": 22.10}, "image_name", "quote"),
    "decimal in metadata": ({"metadata": {"version": 1.10}}, "metadata", "version", "quote"),
    "decimal in metadata as JSON": ({"metadata": '{"version": 1.10}'}, "metadata", "version", "quote"),
    "decimal as a key": ({"metadata": {1.10: "a"}}, "metadata.1.1", "quote"),
    "key on, read as true": ({"metadata": {True: "a"}}, "metadata", "key", "quote"),
    "key null": ({"metadata": {None: "a"}}, "metadata", "key", "quote"),
    "decimal extra spec": ({"flavor_min": {"extra_specs": {"gpu": 8.0}}}, "flavor_min.extra_specs", "gpu", "quote"),
    "decimal deep in a hint": ({"scheduler_hints": {"additional_properties": {"rack": [{"a": 1.0}]}}}, "rack", "quote"),
    "decimal tag": ({"tags": ["a", 1.10]}, "tags[1]", "quote"),
    "decimal password": ({"auth": {"password": 1.10}}, "auth", "password", "quote"),
    "time in metadata": ({"metadata": {"since": NOON}}, "metadata.since", "quote"),
    "time as a description": ({"description": NOON}, "description", "quote"),
    "no space in metadata": ({"metadata": {"role:web": None}}, "metadata", "role", "space after the colon"),
    "no space in a NIC": ({"network": [{"name:private": None}]}, "network[0].name", "colon and a space"),
    "unquoted comma": (nic(backend=None), "network[0]", "quote text that holds a comma"),
    "consent": ({"allow_replace": "maybe"}, "allow_replace", "true or false"),
    "timeout": ({"timeout": 0}, "timeout", "at least 1"),
    "id": ({"id": "web"}, "id", "UUID"),
    "both zones": ({"availability_zone": "a", "availability_zone_hints": "a:b"}, "availability_zone_hints", "exclude"),
    "host twice": ({"availability_zone": "a:b", "hypervisor_hostname": "b"}, "hypervisor_hostname", "excludes"),
    "host and files": ({"hypervisor_hostname": "b", "personality": [FILE]}, "hypervisor_hostname", "personality"),
    "network and mode": ({**nic(), "network_mode": "auto"}, "network and network_mode"),
    "image and family": ({"image_name": "a", "image_family": "b"}, "image_name and image_family"),
    "flavor and minimum": ({"flavor_name": "a", "flavor_min": {"ram": 1}}, "flavor_name and flavor_min"),
    "both user data": ({"user_data": "a", "user_data_base64": "YQ=="}, "user_data_base64", "exclude"),
    "encoded cloud-config": ({"user_data": encoded(b"#cloud-config\n")}, "user_data_base64"),
    "encoded script": ({"user_data": encoded(b"#!/bin/sh\n") + "\n"}, "user_data_base64"),
    "encoded gzip": ({"user_data": encoded(gzip.compress(b"a"))}, "user_data_base64"),
    "unencoded": ({"user_data_base64": "#cloud-config"}, "user_data_base64", "not base64"),
    "user data as a dict": ({"user_data": {"packages": []}}, "user_data", "text"),
    "network by a bare name": ({"network": ["private"]}, "network[0]", "dictionary"),
    "empty NIC": ({"network": [{}]}, "network[0]", "uuid", "port"),
    "address": (nic(fixed_ip_v4="10.0.0.256"), "network[0].fixed_ip_v4", "10.0.0.256"),
    "address family": (nic(fixed_ip_v4="2001:db8::1"), "fixed_ip_v4", "IPv4"),
    "one port twice": ({"network": [{"port": "p"}, {"port": "p"}]}, "port p", "more than once"),
    "two access networks": ({"network": nic(access_network=True)["network"] * 2}, "access_network"),
    "both floating": (nic(floating_ip="192.0.2.1", floating_ip_pool="public"), "floating_ip and floating_ip_pool"),
    "groups without security": (nic(port_security_enabled=False, security_groups=["a"]), "port security"),
    "no source type": (disk(uuid=UUID), "block_device[0].source_type", "required"),
    "no source": (disk(source_type="snapshot"), "block_device[0]", "uuid"),
    "blank with a source": (disk(**BLANK, uuid=UUID), "block_device[0]", "blank"),
    "blank without a size": (disk(source_type="blank"), "volume_size"),
    "image without a size": (disk(source_type="image", uuid=UUID), "volume_size"),
    "size with a unit": (disk(source_type="blank", volume_size="20GB"), "volume_size", "20GB"),
    "half a gigabyte": (disk(source_type="blank", volume_size=0.5), "volume_size", "whole"),
    "negative size": (disk(source_type="blank", volume_size=-1), "volume_size"),
    "blank root": (disk(**BLANK, boot_index=0), "boot_index 0"),
    "two roots": ({"block_device": [{"source_type": "volume", "name": name} for name in "ab"]}, "root", "boot_index"),
    "gap in boot order": ({"image_name": "a", **disk(**BLANK, boot_index=2)}, "boot indexes"),
    "local volume": (disk(source_type="volume", uuid=UUID, destination_type="local"), "destination_type"),
    "two swaps": ({"block_device": [SWAP, SWAP]}, "one swap"),
    "swap on a volume": (disk(**BLANK, guest_format="swap"), "swap", "local"),
    "type of an old volume": (disk(source_type="volume", uuid=UUID, volume_type="ssd"), "volume_type"),
    "doomed named volume": (disk(**BLANK, volume_name="a", delete_on_termination=True), "delete_on_termination"),
    "type and files": ({**disk(**BLANK, volume_type="ssd"), "personality": [FILE]}, "personality", "volume_type"),
    "relative file": ({"personality": [{**FILE, "file": "motd"}]}, "personality[0].file", "absolute"),
    "one file twice": ({"personality": [FILE, FILE]}, "/etc/motd", "more than once"),
    "hint by name": ({"scheduler_hints": {"same_host": ["web"]}}, "scheduler_hints.same_host", "UUID"),
    "two blocks of hints": ({"scheduler_hints": [{"group": "a"}, {"group": "b"}]}, "scheduler_hints"),
    "query": ({"scheduler_hints": {"query": "big"}}, "query", "comparison"),
    "ignoring a typo": ({"ignore_changes": ["userdata"]}, "ignore_changes", "userdata"),
    "tag like the record": ({"tags": ["SP1.x"]}, "tags[0]", "sp1."),
    "tag with a slash": ({"tags": ["a/b"]}, "tags[0]", "/"),
    "tag with a comma": ({"tags": ["a,b"]}, "tags[0]", "comma"),
    "tags alike but for case": ({"tags": ["Web", "web"]}, "tags", "web"),
    "metadata key": ({"metadata": {"a/b": "c"}}, "metadata", "a/b"),
    "nested metadata": ({"metadata": {"roles": ["a"]}}, "metadata", "roles"),
    "keys alike but for case": ({"metadata": {"Env": "a", "env": "b"}}, "Env", "env"),
    "name with a line break": ({"name": "a\nb"}, "name", "line break"),
    "long name": ({"name": "n" * 256}, "name", "255"),
    "long description": ({"description": "d" * 256}, "description", "255"),
    "long tag": ({"tags": ["t" * 61]}, "tags[0]", "60"),
    "many tags": ({"tags": [f"t{number}" for number in range(51)]}, "tags", "50"),
    "long metadata key": ({"metadata": {"k" * 256: "v"}}, "metadata", "255"),
    "long metadata value": ({"metadata": {"k": "v" * 256}}, "metadata", "255"),
    "long value beside a placeholder": ({"metadata": {"k": UNKNOWN + "v" * 256}}, "metadata", "255"),
    "long user data, in bytes": ({"user_data": SHORT_OF_USER_DATA_LIMIT + "é"}, "user_data", "49149"),
    "long encoded user data": ({"user_data_base64": encoded(bytes(49150))}, "user_data_base64", "49149"),
    "long file": ({"personality": [{**FILE, "content": "c" * 7681}]}, "personality[0].content", "7680"),
    "long path": ({"personality": [{**FILE, "file": "/" + "p" * 255}]}, "personality[0].file", "255"),
}

MISPLACED_SECRETS = {
    "user data in a list": {"user_data": [SECRET]},
    "user data in a dict": {"user_data": {SECRET: SECRET}},
    "too much user data": {"user_data": SECRET * 5000},
    "user data that is not base64": {"user_data_base64": SECRET},
    "both kinds of user data": {"user_data": SECRET, "user_data_base64": encoded(SECRET.encode())},
    "password in a list": {"admin_pass": [SECRET]},
    "misspelt password option": {"admin_password": SECRET},
    "no space after the colon": {f"admin_pass:{SECRET}": None},
    "no space after a misspelt option": {f"admin_password:{SECRET}": None},
    "no colon": {f"admin_pass {SECRET}": None},
    "equals sign for a colon": {f"admin_pass={SECRET}": None},
    "no space, and a colon in the password": {f"admin_pass:{SECRET}": "rest"},
    "unquoted comma in a password": {"admin_pass": "start", SECRET: None},
    "no space in metadata": {"metadata": {f"admin_pass:{SECRET}": None}},
    "no space in auth": {"auth": {f"password:{SECRET}": None}},
    "no space in a file": {"personality": [{"file": "/a", f"content:{SECRET}": None}]},
    "auth as text": {"auth": SECRET},
    "auth as broken JSON": {"auth": f'{{"password": "{SECRET}"'},
    "auth as a list": {"auth": [{"password": SECRET}, {}]},
    "file as text": {"personality": [SECRET]},
    "file as text with an equals sign": {"personality": [f"{SECRET}=1"]},
    "file's content in a list": {"personality": [{"file": "/a", "content": [SECRET]}]},
    "file's content misspelt": {"personality": [{"file": "/a", "contents": SECRET}]},
    "too long a file": {"personality": [{"file": "/a", "content": SECRET * 1000}]},
    "plural differs": {"personality": [{"file": "/a", "content": SECRET}], "personalities": [FILE]},
}


@pytest.mark.parametrize(("typed", "clean"), cases(AS_TYPED))
def test_input_as_people_type_it_has_the_clean_form(typed, clean):
    result = cleaned(typed)
    assert result == cleaned({}) | clean
    assert TASK.validated(json.loads(json.dumps(result))) == result, "an ordinary module cleans them a second time"


@pytest.mark.parametrize("arguments", KEPT.values(), ids=KEPT)
def test_valid_input_is_kept_exactly(arguments):
    assert cleaned(arguments) == cleaned({}) | arguments


def test_no_server_or_connection_argument_has_a_default():
    consents = dict.fromkeys(["allow_stopping_for_update", "allow_rebuild", "allow_replace"], False)
    assert cleaned({}) == {"name": "web", "state": "present", "timeout": 1800, "wait": True, **consents}


def test_null_is_omitted_for_every_option():
    assert cleaned(dict.fromkeys(TASK.options.keys() - {"name", "expect_plan"})) == cleaned({})


def test_terraforms_empty_string_is_omitted_for_ids_names_and_zones():
    options = ["id", "image_id", "image_name", "flavor_id", "flavor_name", "key_pair", "availability_zone", "region"]
    assert cleaned(dict.fromkeys(options, "")) == cleaned({})


def test_the_callers_arguments_are_left_alone():
    arguments = {"name": 1, "scheduler_hints": [{"query": ['["=", "$a", 1]']}], **nic(mac="FA:16:3E:00:00:0A")}
    before = copy.deepcopy(arguments)
    TASK.validated(arguments)
    assert arguments == before


@pytest.mark.parametrize("title", WRONG)
def test_bad_input_gets_a_message_that_names_the_cause(title):
    arguments, *words = WRONG[title]
    message = error(arguments)
    assert not missing_from(message, *words), message


def test_one_error_lists_every_problem():
    titles = ["typo", "power state", "both zones", "address", "two swaps", "tag with a slash", "metadata key", "id"]
    message = error({name: value for title in titles for name, value in WRONG[title][0].items()})
    for title in titles:
        assert error(WRONG[title][0]).removeprefix("Invalid arguments: ").rstrip(".") in message


def test_an_invalid_value_is_not_also_called_missing():
    assert "required" not in error({"name": "n" * 256})
    assert "needs volume_size" not in error(disk(source_type="blank", volume_size="big"))


def test_a_problem_in_one_entry_does_not_hide_another_entrys():
    message = error({"block_device": [{"source_type": "blank", "volume_size": "big"}, {"source_type": "blank"}]})
    assert "block_device[0].volume_size" in message
    assert "block_device[1] needs volume_size" in message


def test_problems_name_an_entry_by_its_place_in_the_task():
    assert "network[1] needs" in error({"network": ["private", {"fixed_ip_v4": "192.0.2.1"}]})


def test_absent_ignores_the_rules_of_creation():
    assert cleaned({"state": "absent", **WRONG["two roots"][0], **WRONG["both zones"][0]})["state"] == "absent"


def test_a_flood_of_problems_makes_a_short_message():
    assert len(error({"tags": [f"bad/{number}" for number in range(900)]})) < 5000


@pytest.mark.parametrize("arguments", MISPLACED_SECRETS.values(), ids=MISPLACED_SECRETS)
def test_no_message_quotes_a_secret(arguments):
    message = error(arguments)
    assert SECRET not in message
    assert encoded(SECRET.encode()) not in message


@pytest.mark.parametrize(
    "junk", [True, -1, 1.5, float("inf"), "?", b"\xff", [[]], [None], [{}, {}], {"?": {}}], ids=repr
)
def test_no_value_of_any_option_causes_a_crash(junk):
    tasks = [{name: junk} for name in TASK.options]
    tasks += [{name: {inner: junk}} for name, option in TASK.options.items() for inner in option.options or ()]
    for arguments in tasks:
        try:
            assert cleaned(arguments)["state"] == "present"
        except ArgumentError as refusal:
            assert next(iter(arguments)) in str(refusal)


def test_cloudbase_inits_password_is_scrubbed_from_the_clouds_errors():
    scrub = Scrubber()
    scrub.learn(cleaned({"metadata": {"admin_pass": SECRET, "role": "db"}}))
    assert scrub(f"Invalid: db {SECRET}") == "Invalid: db ********"


def test_an_attachments_id_may_be_two_placeholders():
    assert attachment.TASK.validated({"id": f"{UNKNOWN}/{UNKNOWN}"})["id"] == f"{UNKNOWN}/{UNKNOWN}"


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ({"limit": "a, b,\n"}, {"limit": ["a", "b"]}),
        ({"limit": []}, {"limit": []}),
        ({"count": 2, "instances": None}, {"count": 2}),
        ({"count": "", "instances": []}, {"instances": []}),
    ],
)
def test_a_fleet_takes_the_blanks_that_widen_nothing(typed, clean):
    gone = {"name": "web", "state": "absent"}
    assert fleet.TASK.validated(gone | typed) == fleet.TASK.validated(gone) | clean
