"""Other people and other tasks act while a replace is unfinished, or move an address between servers."""

import pytest

from tests.support.kills import at_write, kill_after
from tests.support.readings import flags, floating, port_on, the_server
from tests.support.samples import ELSEWHERE, ON_PRIVATE, POOLED, PRIVATE, TINY, blank, existing
from tests.support.writes import Write

BOOT = Write("POST", "/servers$")

pytestmark = pytest.mark.slow


def point(cloud, floating_ip, port):
    cloud.neutron.put(f"/floatingips/{floating_ip['id']}", {"floatingip": {"port_id": port and port["id"]}})


def kill_at_boot(task, cloud, name):
    assert kill_after(BOOT, task)
    for server in cloud.servers(name):
        cloud.wait_for_server(server)


def test_the_way_back_leaves_an_address_that_has_failed_over(web, cloud):
    address = cloud.create_floating_ip(port_on(cloud, web(availability_zone="az1")["instance"], "private"))
    standby = port_on(cloud, cloud.create_server(), "private")
    with at_write(BOOT, after=lambda: point(cloud, address, standby)):
        web.fails(**ELSEWHERE, metadata={"devcloud_fail": "build"})

    assert floating(cloud)[address["floating_ip_address"]] == standby["id"]


def test_the_way_back_keeps_a_pool_address_that_was_swapped(web, cloud):
    port = port_on(cloud, web(availability_zone="az1", network=[POOLED])["instance"], "private")
    (pooled,), other = cloud.floating_ips(port_id=port["id"]), cloud.create_floating_ip()
    with at_write(BOOT, after=lambda: (point(cloud, pooled, None), point(cloud, other, port))):
        web.fails(**ELSEWHERE, network=[POOLED], metadata={"devcloud_fail": "build"})

    assert [floating(cloud)[each["floating_ip_address"]] for each in (pooled, other)] == [None, port["id"]]


def test_an_address_that_is_swapped_after_a_kill_stays_swapped(web, cloud, name):
    port = port_on(cloud, web(availability_zone="az1")["instance"], "private")
    first, second = cloud.create_floating_ip(port), cloud.create_floating_ip()
    kill_at_boot(web.using(**ELSEWHERE), cloud, name)
    point(cloud, first, None)
    point(cloud, second, port)

    new_port = port_on(cloud, web(**ELSEWHERE)["instance"], "private")
    assert [floating(cloud)[each["floating_ip_address"]] for each in (first, second)] == [None, new_port["id"]]


@pytest.mark.parametrize("edit", [{"state": "absent"}, {"name": "renamed"}], ids=["deleted", "renamed"])
def test_a_moved_pool_address_stays_when_its_first_server_loses_its_name(edit, instance, cloud, name):
    first, second = (
        instance(name=name, **TINY, network=[POOLED])["instance"],
        instance.using(name=f"{name}-b", **ON_PRIVATE),
    )
    (address,) = cloud.floating_ips(port_id=port_on(cloud, first, "private")["id"])
    point(cloud, address, port_on(cloud, second()["instance"], "private"))
    instance.converge(id=first["id"], **edit)

    second.ok()
    second(state="absent")
    assert address["floating_ip_address"] in floating(cloud)


@pytest.mark.parametrize("builds_first", [True, False])
def test_unprotect_then_replace_can_be_run_again_after_a_kill(builds_first, web, instance, cloud, name):
    web = web.using(
        network=[POOLED],
        block_device=[blank(delete_on_termination=True)],
        create_before_destroy=builds_first,
        deletion_protection=True,
    )
    address = web(availability_zone="az1")["instance"]["address"]
    unprotect, replace = instance.using(name=name, deletion_protection=False), web.using(**ELSEWHERE)
    approval = unprotect.check().plan
    unprotect()
    approval += replace.check().plan
    kill_at_boot(replace, cloud, name)

    unprotect(expect_plan=approval)
    assert replace(expect_plan=approval)["instance"]["address"] == address
    assert replace.ok().warnings == []
    new = the_server(cloud, name)
    assert (new["locked"], list(flags(cloud, new).values())) == (True, [True])


def test_a_task_without_the_disks_ends_a_replace_with_their_flags(web, instance, cloud, name):
    web = web.using(block_device=[blank(delete_on_termination=True)], create_before_destroy=False)
    web(availability_zone="az1")
    kill_at_boot(web.using(**ELSEWHERE), cloud, name)
    instance(name=name, tags=["x"])

    assert web.ok(**ELSEWHERE).warnings == []
    assert list(flags(cloud, the_server(cloud, name)).values()) == [True]


def test_an_address_moves_between_nics_after_the_old_server_is_gone(web, cloud, name):
    port, address = cloud.create_port(), cloud.create_floating_ip()["floating_ip_address"]
    web = web.using(block_device=[blank(delete_on_termination=True)], create_before_destroy=False)
    web(availability_zone="az1", network=[{"port": port["id"], "floating_ip": address}, PRIVATE])
    replace = web.using(
        **ELSEWHERE, network=[{"port": port["id"], "floating_ip": "none"}, {**PRIVATE, "floating_ip": address}]
    )
    approval = replace.check().plan
    assert kill_after(Write("POST", "/action$"), replace)
    cloud.wait_until(lambda: not cloud.servers(name), "the old server to go")

    assert floating(cloud)[address] == port["id"]
    nics = replace(expect_plan=approval)["instance"]["network"]
    assert floating(cloud)[address] == nics[1]["port"]


def test_a_task_with_nothing_to_change_leaves_a_server_set_aside(web, instance, cloud, name):
    web = web.using(block_device=[existing(cloud.create_volume())])
    web(availability_zone="az1")
    assert kill_after(Write("DELETE", "/os-volume_attachments/"), web.using(**ELSEWHERE))

    assert "its replace is unfinished" in instance.ok(name=name, deletion_protection=False).warnings[0]


def test_a_pool_address_that_a_rejected_replace_has_named_keeps_its_mark(web, cloud, faults):
    address = web(availability_zone="az1", network=[POOLED])["instance"]["address"]
    faults.rule("nova", "DELETE", "/servers/[^/]+$", status=403)
    web.fails(**ELSEWHERE, network=[{**PRIVATE, "floating_ip": address}])

    web(state="absent", network=None)
    assert address not in floating(cloud)
