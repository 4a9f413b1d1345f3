"""Review, then apply: the ids from a check run approve a real run, and nothing else."""

import pytest

from tests.support.samples import BACKEND, BARE, POOLED, PRIVATE, TINY, blank, existing

SITE = """
- hosts: localhost
  gather_facts: false
  module_defaults:
    group/stackplan.compute.resources:
      expect_plan: "{{ stackplan_plan | default([]) }}"
  tasks:
    - name: nothing to do
      stackplan.compute.os_volume_v3: {name: scratch, state: absent}
    - name: volumes
      stackplan.compute.os_volume_v3: {name: "{{ item }}", size: 1}
      loop: [data, logs]
      register: volumes
    - name: server
      stackplan.compute.os_instance_v2:
        name: db
        image_name: cirros
        flavor_name: m1.tiny
        user_data: "#cloud-config\\nhostname: {{ host | default('reviewed') }}\\n"
      register: db
    - name: attachments
      stackplan.compute.os_volume_attach_v2:
        instance_id: "{{ db.instance.id }}"
        volume_id: "{{ item.volume.id }}"
      loop: "{{ volumes.results }}"
    - name: fleet
      stackplan.compute.os_fleet_v2:
        name: web
        count: 2
        defaults:
          image_name: cirros
          flavor_name: m1.tiny
          metadata: {database: "{{ db.instance.address }}"}
          user_data: "#cloud-config\\nruncmd: [connect {{ db.instance.address }}]\\n"
"""


def unreviewed(task, **arguments):
    """Is refused for want of approval, with no write, and shows the new plan."""
    result = task.fails(**arguments)
    assert "expect_plan" in result["msg"]
    assert (result.writes, result["changed"]) == ([], False)
    assert result.changes
    return result


def reviewed_then_applied(task, **arguments):
    plan = task.check(**arguments).plan
    for missing in {change["id"] for change in task.check(**arguments).changes}:
        unreviewed(task, **arguments, expect_plan=[each for each in plan if each != missing] + ["0" * 20])
    result = task(**arguments, expect_plan=plan)
    assert result["changed"]
    return result


@pytest.mark.awx_default
def test_one_review_covers_a_playbook_on_an_empty_project(playbook, project):
    project.create_network("lan")
    env = {"OS_CLOUD": project.name}

    review = playbook(SITE, check=True, env=env)
    assert review.writes == []
    assert review.changed == ["volumes", "server", "attachments", "fleet"]
    approved = {"stackplan_plan": review.stats["stackplan_plan"]}

    unapproved = playbook.fails(SITE, env=env)
    assert unapproved.writes == []
    assert "expect_plan" in unapproved.stdout

    edited = playbook.fails(SITE, env=env, extra_vars={**approved, "host": "smuggled"})
    assert edited.changed == ["volumes"]
    assert "expect_plan" in edited["server"]["msg"]
    assert "smuggled" not in edited.stdout
    assert project.servers() == []

    applied = playbook(SITE, env=env, extra_vars=approved)
    assert applied.changed == ["server", "attachments", "fleet"]
    assert (list(applied.stats), len(applied.stats["stackplan_applied"])) == (["stackplan_applied"], 5)
    servers = {server["name"]: server for server in project.servers()}
    assert sorted(servers) == ["db", "web-01", "web-02"]
    assert servers["web-02"]["metadata"] == {"database": servers["db"]["addresses"]["lan"][0]["addr"]}
    holders = {each["name"]: [held["server_id"] for held in each["attachments"]] for each in project.volumes()}
    assert holders == {"data": [servers["db"]["id"]], "logs": [servers["db"]["id"]]}


def test_a_blank_approval_approves_nothing(instance, volume, attach, fleet, cloud, name):
    server, disk = cloud.create_server(networks="none"), cloud.create_volume()
    tasks = [
        instance.using(name=name, **BARE),
        volume.using(name=name, size=1),
        attach.using(instance_id=server["id"], volume_id=disk["id"]),
        fleet.using(name=name, count=1, defaults=BARE),
    ]
    for task in tasks:
        for nothing in (None, "", []):
            unreviewed(task, expect_plan=nothing)
        assert task.check(expect_plan=[])["changed"]

    for idle in (instance.using(name=server["name"]), volume.using(name=disk["name"]), fleet.using(name=name, count=0)):
        assert idle.check().plan == []
        assert idle.ok(expect_plan=[])["ansible_stats"]["data"] == {"stackplan_applied": []}


@pytest.mark.slow
def test_a_new_server_is_approved_just_as_it_was_reviewed(instance, cloud, name):
    image = cloud.create_image(f"{name}-1")
    web = instance.using(
        name=name,
        image_family=name,
        flavor_name="m1.tiny",
        network=[{"name": "private"}],
        user_data="#cloud-config\n",
        admin_pass="first-password",
        personality=[{"file": "/etc/motd", "content": "first"}],
        metadata={"a": "1", "b": "2"},
    )
    plan = web.check().plan
    assert web.check(metadata={"b": 2, "a": 1}, timeout=99).plan == plan

    edits = {
        "name": f"{name}-2",
        "user_data": "#cloud-config\n# second\n",
        "admin_pass": "second-password",
        "personality": [{"file": "/etc/motd", "content": "second"}],
        "metadata": {"a": "1"},
        "flavor_name": "m1.small",
        "network": [POOLED],
        "security_groups": ["db"],
        "key_pair": "key1",
        "rebuild_trigger": "1",
        "block_device": [blank()],
    }
    for argument, value in edits.items():
        assert "second" not in str(unreviewed(web, expect_plan=plan, **{argument: value}))

    newer = cloud.create_image(f"{name}-2")
    unreviewed(web, expect_plan=plan)
    cloud.glance.delete(f"/images/{newer['id']}")
    assert cloud.server(web(expect_plan=plan)["instance"])["image"]["id"] == image["id"]


def test_an_approval_holds_in_one_project_only(volume, name):
    disk = volume.using(name=name, size=1)
    unreviewed(disk, cloud="other", expect_plan=disk.check().plan)


@pytest.mark.slow
def test_an_approval_covers_hidden_edits_and_doomed_volumes_and_widens_no_consent(instance, cloud, name):
    web = instance.using(name=name, **BARE)
    server = web(user_data="#cloud-config\n# 1\n")["instance"]

    edited = web.using(user_data="#cloud-config\n# 2\n")
    plan = edited.check(allow_rebuild=True).plan
    assert "allow_rebuild" in edited.refused(expect_plan=plan)["msg"]
    unreviewed(edited, allow_rebuild=True, expect_plan=plan, user_data="#cloud-config\n# 3\n")
    unreviewed(edited, allow_rebuild=True, expect_plan=plan, description="harmless, but unseen")
    unreviewed(edited, allow_replace=True, expect_plan=plan, config_drive=True)
    assert edited(allow_rebuild=True, expect_plan=plan)["action"] == "rebuild"
    edited.ok(allow_rebuild=True, expect_plan=plan)
    assert cloud.actions(server) == ["create", "rebuild"]

    plan = web.check(state="absent").plan
    disk = cloud.create_volume()
    cloud.attach(server, disk, delete_on_termination=True)
    assert disk["id"] in str(unreviewed(web, state="absent", expect_plan=plan).changes)
    reviewed_then_applied(web, state="absent")
    assert (cloud.server(server), cloud.volume(disk)) == (None, None)


def test_approval_to_delete_does_not_pass_to_a_namesake(instance, volume, cloud, name):
    server, disk = cloud.create_server(name, networks="none"), cloud.create_volume(name)
    tasks = [task.using(name=name, state="absent") for task in (instance, volume)]
    plans = [task.check().plan for task in tasks]

    cloud.nova.put(f"/servers/{server['id']}", {"server": {"name": f"{name}-renamed"}})
    cloud.cinder.put(f"/volumes/{disk['id']}", {"volume": {"name": f"{name}-renamed"}})
    cloud.create_server(name, networks="none")
    cloud.create_volume(name)

    for task, plan in zip(tasks, plans):
        unreviewed(task, expect_plan=plan)


@pytest.mark.slow
def test_a_value_unknown_at_review_stands_only_for_that_attribute_of_that_server(instance, cloud, name):
    db = instance.using(name=f"{name}-db", **TINY, network=[PRIVATE, BACKEND])

    def client(address, before="db="):
        return instance.using(name=name, **BARE, user_data=before + address, metadata={"db": f"http://{address}/"})

    future = db.check()["instance"]
    assert future["address"] == f"(known after apply) [server {name}-db: fixed_ip_v4 on private]"
    plan = client(future["address"]).check().plan
    private, backend = (nic["fixed_ip_v4"] for nic in db()["instance"]["network"])

    for other in (client(backend), client("198.18.0.9"), client(private, before="curl evil; db=")):
        unreviewed(other, expect_plan=plan)
    made = client(private)(expect_plan=plan)["instance"]
    assert cloud.server(made)["metadata"] == {"db": f"http://{private}/"}


def test_attaching_new_things_approves_no_others(instance, volume, attach, cloud, name):
    web, data = instance.using(name=name, **BARE), volume.using(name=name, size=1)
    link = attach.using(delete_on_termination=True)
    review = link.check(instance_id=web.check()["instance"]["id"], volume_id=data.check()["volume"]["id"])
    assert (review["resource"], review.warnings) == (f"attachment {name}/{name}", [])
    server, disk = web()["instance"]["id"], data()["volume"]["id"]

    link = link.using(expect_plan=review.plan)
    unreviewed(link, instance_id=server, volume_id=cloud.create_volume()["id"])
    unreviewed(link, instance_id=cloud.create_server(networks="none")["id"], volume_id=disk)
    link(instance_id=server, volume_id=disk)
    assert [each["volumeId"] for each in cloud.attachments(server)] == [disk]


def test_an_id_unknown_at_review_approves_a_boot_from_that_volume(instance, volume, cloud, name):
    def booting_from(volume_id):
        root = existing(volume_id, boot_index=0, delete_on_termination=True)
        return instance.using(name=name, flavor_name="m1.tiny", network=[{"name": "private"}], block_device=[root])

    root = volume.using(name=name, size=1, image_name="cirros")
    plan = booting_from(root.check()["volume"]["id"]).check().plan
    disk = root()["volume"]

    (attachment,) = cloud.attachments(booting_from(disk["id"])(expect_plan=plan)["instance"])
    assert (attachment["volumeId"], attachment["delete_on_termination"]) == (disk["id"], True)


@pytest.mark.slow
def test_volumes_and_attachments_obey_an_approval(volume, attach, cloud, name):
    data = volume.using(name=name)
    unreviewed(data, size=2, expect_plan=data.check(size=1).plan)
    disk = reviewed_then_applied(data, size=1)["volume"]
    unreviewed(data, size=3, expect_plan=data.check(size=2).plan)
    reviewed_then_applied(data, size=2, description="grown")
    assert cloud.volume(disk)["size"] == 2

    server = cloud.create_server(networks="none")
    link = attach.using(instance_id=server["id"], volume_id=disk["id"])
    unreviewed(link, delete_on_termination=True, expect_plan=link.check().plan)
    reviewed_then_applied(link)
    satisfied = link.check()
    assert not satisfied["changed"]
    unreviewed(link, state="absent", expect_plan=satisfied.plan)
    reviewed_then_applied(link, state="absent")
    assert cloud.attachments(server) == []

    unreviewed(link, expect_plan=satisfied.plan)


@pytest.mark.parametrize("by_name", [False, True])
@pytest.mark.slow
def test_an_attachment_follows_its_replaced_server_under_one_approval(instance, attach, cloud, name, by_name):
    web, disk = instance.using(name=name, allow_replace=True, **BARE), cloud.create_volume()
    link = attach.using(volume_id=disk["id"])
    link(instance_id=web()["instance"]["id"])

    preview = web.check(config_drive=True)
    plan = preview.plan + link.check(instance_id=name if by_name else preview["instance"]["id"]).plan
    successor = web(config_drive=True, expect_plan=plan)["instance"]
    link(instance_id=name if by_name else successor["id"], expect_plan=plan)

    assert [each["server_id"] for each in cloud.volume(disk)["attachments"]] == [successor["id"]]


@pytest.mark.slow
def test_a_half_failed_server_is_finished_under_the_same_approval(instance, cloud, faults, name):
    network = [POOLED]
    web = instance.using(name=name, **TINY, network=network)
    born = web.using(power_state="shutoff", deletion_protection=True)
    plan = born.check().plan
    faults.rule("neutron", "POST", "/floatingips", status=403)
    assert born.fails(expect_plan=plan)["changed"]

    made = born(expect_plan=plan)["instance"]
    (server,) = cloud.servers(name)
    assert (server["status"], server["locked"]) == ("SHUTOFF", True)
    assert len(cloud.floating_ips(port_id=made["network"][0]["port"])) == 1

    edited = web.using(description="two steps", metadata={"a": "1"}, power_state="active", deletion_protection=False)
    plan = edited.check().plan
    faults.clear()
    faults.rule("nova", "POST", "/metadata", status=403)
    assert edited.fails(expect_plan=plan)["changed"]
    assert "description" not in edited(expect_plan=plan).fields
    server = cloud.server(server)
    assert (server["status"], server["locked"], server["metadata"]) == ("ACTIVE", False, {"a": "1"})


@pytest.mark.slow
def test_a_failed_build_is_retried_under_the_same_approval(instance, cloud, admin, name):
    unschedulable = "trait:HW_CPU_AARCH64_SVE"
    flavor = admin.create_flavor(extra_specs={unschedulable: "required"})
    web = instance.using(name=name, allow_replace=True, **{**BARE, "flavor_name": flavor["name"]})
    plan = web.check().plan
    web.fails(expect_plan=plan)
    assert [server["status"] for server in cloud.servers(name)] == ["ERROR"]

    admin.nova.delete(f"/flavors/{flavor['id']}/os-extra_specs/{unschedulable}")
    unreviewed(web, expect_plan=plan, key_pair="key1")
    web(expect_plan=plan)
    assert [server["status"] for server in cloud.servers(name)] == ["ACTIVE"]


@pytest.mark.slow
def test_a_fleet_obeys_an_approval_and_can_be_retried_under_it(fleet, cloud, faults, name):
    def members():
        return sorted(server["name"][-2:] for server in cloud.servers() if server["name"].startswith(name))

    web = fleet.using(name=name, count=2, defaults=BARE, max_prune=2)
    plan = web.check().plan
    unreviewed(web, count=3, expect_plan=plan)
    unreviewed(web, defaults={**BARE, "user_data": "#cloud-config\n"}, expect_plan=plan)
    unreviewed(web, expect_plan=web.check(limit=[f"{name}-01"]).plan)

    faults.rule("nova", "POST", "/servers$", status=403)
    web.fails(expect_plan=plan)
    assert len(members()) == 1
    assert sorted(web(expect_plan=plan).actions) == ["create", "noop"]

    unreviewed(web, count=1, expect_plan=plan)
    unreviewed(web, state="absent", expect_plan=web.check(count=1).plan)
    reviewed_then_applied(web, count=1)
    assert members() == ["01"]


@pytest.mark.slow
def test_an_unknown_volume_id_approves_that_volume_and_no_other_of_its_server(bare, volume, cloud):
    bare = bare.using(block_device=[blank(delete_on_termination=True)] * 2)
    clone = volume.using(name=cloud.unique())
    plan = clone.check(source_vol_id=bare.check()["instance"]["volumes"][1]["id"]).plan
    other, reviewed = (each["id"] for each in bare()["instance"]["volumes"])

    unreviewed(clone, source_vol_id=other, expect_plan=plan)
    assert clone(source_vol_id=reviewed, expect_plan=plan)["changed"]
