"""How much a run asks of the cloud, and that what its tasks share never misleads a write."""

import re

from tests.support.playbook import MODULE, play
from tests.support.readings import groups_of
from tests.support.samples import BARE, ON_PRIVATE

STANDING = {
    **ON_PRIVATE,
    "security_groups": ["web"],
    "key_pair": "key1",
    "user_data": "#cloud-config\n",
    "metadata": {"role": "web"},
    "tags": ["web"],
}


def test_twenty_idle_tasks_take_one_login_and_at_most_eighty_requests(playbook, standing):
    run = playbook([{"name": f"task {number}", MODULE: standing.arguments} for number in range(20)])
    assert (len(run.results), run.changed, run.writes) == (20, [], [])
    assert len(run.logins) == 1
    assert len(run.sent("nova GET .*/servers")) >= 20, "each task looks at its server"
    assert len(run.requests) <= 80


def test_forks_and_modules_share_one_login_and_the_next_run_does_not(playbook, standing):
    tasks = [{MODULE: standing.arguments}, {"stackplan.compute.os_volume_v3": {"name": "none", "state": "absent"}}]
    for _ in range(2):
        run = playbook([play(tasks, hosts="all", connection="local")], args=["-i", "a,b,c,d"])
        assert (len(run.results), len(run.logins)) == (8, 1)


def test_every_nova_request_pins_its_microversion(standing):
    calls = standing.ok().sent(r"nova GET /v2\.1/\w")
    assert calls
    assert [call for call in calls if not re.fullmatch(r"2\.\d+", call.microversion)] == []


def test_requests_do_not_grow_with_the_project(standing, name, cloud, faults):
    faults.nova(**{"api.max_limit": 5})  # With pages this short, a few servers cost what thousands would.

    def counts():
        results = [standing.ok(), standing.check(name=name), standing.check(state="absent")]
        for request in (request for result in results for request in result.sent("GET .*/(servers|ports|floatingips)")):
            assert re.search(r"/[0-9a-f-]{36}|[?&](name|device_id|port_id|description|id)=", request.path), request
        return [len(result.requests) for result in results]

    alone = counts()
    cloud.create_server(standing.arguments["name"], networks="none", min_count=5, wait=False)
    cloud.create_port()
    assert len(cloud.servers()) == 5, "the first page is full"
    assert counts() == alone


def test_a_write_uses_what_the_names_mean_now(instance, name, cloud, admin, tmp_path):
    def make_all():
        return cloud.create_image(name), admin.create_flavor(name), cloud.create_security_group(name)

    image, flavor, group = make_all()
    web = instance.sharing(tmp_path).using(
        image_name=name, flavor_name=name, security_groups=[name], network=[{"name": "backend"}]
    )
    first = web(name="first")["instance"]
    web.ok(name="first")
    assert web.ok(name="first").sent("glance|flavors|security-groups|keystone") == [], "look-ups are shared"

    cloud.update_image(image, name="retired")
    admin.nova.delete(f"/flavors/{flavor['id']}")
    cloud.neutron.put(f"/security-groups/{group['id']}", {"security_group": {"name": "retired"}})
    image, flavor, group = make_all()

    second = web(name="second")["instance"]
    server = cloud.nova.at("2.46").get(f"/servers/{second['id']}")["server"]
    assert (server["image"]["id"], server["flavor"]["id"]) == (image["id"], flavor["id"])
    assert cloud.ports(server)[0]["security_groups"] == [group["id"]]

    web(name="first", description="edited")
    assert name in groups_of(cloud, first["network"][0]["port"])


def test_a_run_sees_what_changed_since_its_earlier_tasks(standing, name, cloud, tmp_path):
    web = standing.sharing(tmp_path)
    made = web.ok()["instance"]
    cloud.set_metadata(made, role="tampered")
    cloud.neutron.put(f"/ports/{made['network'][0]['port']}", {"port": {"security_groups": []}})
    assert web.converge().fields == ["metadata", "security_groups"]

    assert web.check(security_groups=["web", name])["unverified"] == ["security_groups"]
    cloud.create_security_group(name)
    assert web.check(security_groups=["web", name])["unverified"] == []


def test_a_wait_backs_off(instance, name):
    result = instance(name=name, **BARE, metadata={"devcloud_build_seconds": 11})
    assert 3 <= len(result.sent(f"GET .*/servers/{result['instance']['id']}")) <= 40
    assert [line for line in result.progress if name in line], "a wait of over ten seconds says what it is for"
