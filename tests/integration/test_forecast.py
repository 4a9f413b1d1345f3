"""In check mode, each task sees the cloud as the run's earlier tasks would leave it."""

import pytest

from tests.support.playbook import MODULE, PATHS, play
from tests.support.samples import BACKEND, BARE, ELSEWHERE, POOLED, TINY, UNKNOWN, blank
from tests.support.sequences import Result, assert_runs_as_previewed, preview_all

VOLUME, ATTACH = "stackplan.compute.os_volume_v3", "stackplan.compute.os_volume_attach_v2"


@pytest.fixture
def approved(tmp_path):
    """Previews tasks together, checks their actions, and runs them under that approval."""

    def run(tasks, actions):
        previews = preview_all(tasks, tmp_path / "forecast")
        assert [each.get("msg") or each["action"] for each in previews] == actions
        assert [each.warnings for each in previews] == [[]] * len(tasks)
        assert_runs_as_previewed(tasks, previews)
        return previews

    return run


def test_unprotect_then_delete(bare, approved, cloud, name):
    bare(deletion_protection=True)
    approved([bare.using(deletion_protection=False), bare.using(state="absent")], ["update", "delete"])
    assert cloud.servers(name) == []


def test_detach_then_attach_elsewhere(attach, approved, cloud):
    first, second = (cloud.create_server(networks="none")["id"] for _ in range(2))
    link = attach.using(volume=cloud.create_volume()["id"])
    link(instance=first)
    approved([link.using(instance=first, state="absent"), link.using(instance=second)], ["delete", "create"])
    assert (len(cloud.attachments(first)), len(cloud.attachments(second))) == (0, 1)


@pytest.mark.slow
def test_replace_then_attach_again(bare, attach, approved, cloud, name):
    link = attach.using(instance=name, volume=cloud.create_volume()["id"])
    bare(availability_zone="az1")
    link()
    approved([bare.using(**ELSEWHERE), link], ["replace", "create"])
    assert len(cloud.attachments(*cloud.servers(name))) == 1


def test_create_then_edit_by_id_then_delete_with_all_that_it_has(instance, approved, cloud, name):
    create = instance.using(
        name=name, **TINY, network=[POOLED, BACKEND], block_device=[blank(delete_on_termination=True)]
    )
    edit = instance.using(id=Result(0, "instance", "id"), metadata={"peer": Result(0, "instance", "address")})
    unplug = create.using(network=[BACKEND], allow_stopping_for_update=True)
    previews = approved([create, edit, unplug, create.using(state="absent")], ["create", "update", "update", "delete"])

    assert previews[1]["instance"]["network"][0]["mac"] == f"{UNKNOWN} [server {name}: mac on private]"
    assert f"+ metadata.peer: {UNKNOWN} [server {name}: floating_ip on private]" in previews[1].diff
    assert cloud.servers(name) == []


def test_what_is_approved_for_a_new_server_is_not_approved_for_the_one_that_it_follows(bare, tmp_path):
    bare()
    rebuild = bare.using(image_name="debian", allow_rebuild=True)
    previews = preview_all([bare.using(state="absent"), bare, rebuild], tmp_path)

    assert [each["action"] for each in previews] == ["delete", "create", "rebuild"]
    assert "expect_plan" in rebuild.fails(expect_plan=[each for preview in previews for each in preview.plan])["msg"]


def test_a_new_volume_is_never_taken_for_the_one_that_had_its_name(volume, name, tmp_path):
    data = volume.using(name=name, size=1)
    tasks = [volume.using(id=data()["volume"]["id"], name=f"{name}-kept"), data, data.using(state="absent")]
    approval = [each for preview in preview_all(tasks, tmp_path) for each in preview.plan]

    assert "expect_plan" in tasks[2].fails(expect_plan=approval)["msg"]


def test_a_new_server_takes_the_name_of_an_old_one_and_is_edited(bare, instance, approved, name):
    bare()
    rename = instance.using(id=Result(0, "instance", "id"), name=name)
    tasks = [bare.using(name=f"{name}-new"), bare.using(state="absent"), rename, bare.using(metadata={"a": "1"})]
    approved(tasks, ["create", "delete", "update", "update"])


def test_a_name_that_nothing_plans_is_marked_in_each_task_that_uses_it(web, tmp_path):
    task = web.using(network=[{"name": "not-yet"}], security_groups=["wbe"])
    create, again = preview_all([task, task.using(description="later")], tmp_path)

    assert again.fields == ["description"]
    for preview in (create, again):
        assert "? security_groups: there is no security group wbe" in preview.diff
        assert any("there is no security group wbe" in each for each in preview.warnings)


def test_a_refused_task_leaves_nothing_to_later_ones_and_a_report_sees_the_rest(bare, info, name, tmp_path):
    tasks = [bare.using(tags=["a"]), bare.using(image_name="debian"), info.using(tags=["a"])]
    create, refused, report = preview_all(tasks, tmp_path)

    assert refused["refused"]
    assert [(each["id"], each["image_name"]) for each in report["instances"]] == [(create["instance"]["id"], "cirros")]


def test_a_quota_counts_what_earlier_tasks_would_take(instance, project, admin, name, tmp_path):
    admin.nova.put(f"/os-quota-sets/{project.sdk.current_project_id}", {"quota_set": {"instances": 2}})
    task = instance.using(cloud=project.name, **BARE)
    task(name=name, availability_zone="az1")
    replace = task.using(name=name, **ELSEWHERE)
    replace.check()

    assert "instances quota" in preview_all([task.using(name="other"), replace], tmp_path)[1]["msg"]


@pytest.mark.awx_default
@pytest.mark.slow
def test_it_passes_between_hosts_forks_loops_and_both_paths(playbook, cloud, name, tmp_path):
    (tmp_path / "hosts").write_text(
        "a\nb\nc\n[all:vars]\nansible_connection=local\nansible_python_interpreter={{ansible_playbook_python}}\n"
    )
    own = name + "-{{ inventory_hostname }}"
    tasks = [
        {"name": "server", MODULE: {"name": name, **BARE}},
        {"name": "volume", VOLUME: {"name": own, "size": "{{ item }}"}, "loop": [1, 2]},
        {"name": "attach", ATTACH: {"instance": name, "volume": own}, **PATHS["module"]},
        {"name": "again", ATTACH: {"instance": name, "volume": own}},
    ]
    preview = playbook([play(tasks, hosts="all")], check=True, diff=True, args=["-i", "hosts"])

    assert preview.changed == ["server", *["volume"] * 3, *["attach"] * 3]
    assert [each["action"] for each in preview["volume"]["results"]] == ["create", "update"]
    assert f"+ attachment {name}/{name}-b will be created" in preview.stdout
    assert preview.writes == []

    playbook([play(tasks, hosts="all")], extra_vars=preview.stats, args=["-i", "hosts"])
    assert [cloud.volume(each["volumeId"])["size"] for each in cloud.attachments(*cloud.servers(name))] == [2] * 3


@pytest.mark.awx_default
def test_later_tasks_see_neither_a_trial_nor_a_retry_nor_a_preview_from_before_a_real_task(playbook, name):
    def volume(size, **keywords):
        return {VOLUME: {"name": name, "size": size}, **keywords}

    retried = {"until": "false", "retries": 1, "delay": 0, "register": "r", "ignore_errors": True}
    first = [volume(5, check_mode=True), {"block": [volume(5)], "check_mode": True}, volume(1, **retried), volume(3)]
    run = playbook([play(first, check_mode=True), play([volume(1)]), play([volume(2)], check_mode=True)])

    assert [each["action"] for each in run.results] == ["create", "create", "create", "update", "create", "update"]


def test_a_task_of_another_user_says_that_it_cannot_see_or_show(playbook, name):
    apart = {"become": True, "become_method": "su", "become_user": "{{ lookup('pipe', 'id -un') }}"}
    tasks = [{VOLUME: {"name": f"{name}-{number}", "size": 1}, **(apart if number == 1 else {})} for number in range(3)]
    output = " ".join(playbook(tasks, check=True).stdout.split())

    assert output.index("the task runs on another host or as another user") < output.index("one of them ran on another")


@pytest.mark.parametrize(
    "arguments",
    [
        {"network": [{"port": "not-yet", "floating_ip": "198.19.15.250"}]},
        {"network": [{"name": "not-yet", "fixed_ip_v4": "198.18.99.9", "floating_ip_pool": "nor-this"}]},
        {"network": [{"subnet": "not-yet"}], "key_pair": "nor-this", "scheduler_hints": {"group": "nor-that"}},
        {"block_device": [{"source_type": "volume", "name": "not-yet", "boot_index": -1}]},
        {"block_device": [{"source_type": "snapshot", "name": "not-yet", "boot_index": -1}]},
        {"image_name": None, "image_id": UNKNOWN, "security_groups": [UNKNOWN], "availability_zone": UNKNOWN},
        {"network": None, "network_mode": "auto", "security_groups": []},
    ],
    ids=lambda arguments: " ".join(arguments),
)
def test_a_server_that_needs_what_another_collection_makes_is_seen_by_later_tasks(
    arguments, web, instance, name, tmp_path
):
    create, delete = preview_all([web.using(**arguments), instance.using(name=name, state="absent")], tmp_path)

    assert (create.get("msg"), create["action"], delete.get("msg"), delete["action"]) == (
        None,
        "create",
        None,
        "delete",
    )
