"""The playbook deployment and its role, with the summary and the playbooks preview and drift around them."""

import pytest
import yaml

from tests.support.deployments import NETWORK, ON_SHOP, contents
from tests.support.playbook import play

ADDRESS = "{{ 'floating_ips.www.address' | stackplan.compute.ref }}"
FRONT = {
    **ON_SHOP,
    "name": "front",
    "network": [{"name": "shop", "floating_ip": "www"}],
    "metadata": {"url": f"https://{ADDRESS}/", "text": "{% raw %}{{ 6 * 7 }}{% endraw %}"},
}
SHOP = {
    **NETWORK,
    "name": "shop",
    "floating_ips": [{"name": "www", "pool": "public"}],
    "security_groups": [{"name": "web"}, {"name": "db"}],
    "instances": [FRONT],
    "fleets": [{"name": "app", "count": 1, "defaults": ON_SHOP}],
    "add_to_inventory": True,
    "inventory_groups": ["shop"],
}
SHOW_HOSTS = {
    "name": "hosts",
    "ansible.builtin.debug": {"msg": "{{ groups.shop | default([]) | map('extract', hostvars) | list }}"},
}


def variables(**given):
    return {f"deployment_{name}": value for name, value in given.items()}


def teardown_that_fails(title, **given):
    role = {"ansible.builtin.include_role": {"name": "stackplan.compute.deployment"}}
    return {
        "block": [role | {"vars": variables(name="shop", state="absent", **given)}],
        "rescue": [{"name": title, "ansible.builtin.debug": {"msg": "{{ ansible_failed_result | string }}"}}],
    }


@pytest.mark.slow
def test_plan_apply_drift_and_teardown(playbook, project, tmp_path):
    site, summary = tmp_path / "shop.yml", tmp_path / "summary.md"
    imported = {"ansible.builtin.import_playbook": "stackplan.compute.deployment", "vars": variables(**SHOP)}
    site.write_text(yaml.safe_dump([imported, play([SHOW_HOSTS])]))
    env = {
        "OS_CLOUD": project.name,
        "ANSIBLE_CALLBACKS_ENABLED": "stackplan.compute.summary",
        "STACKPLAN_SUMMARY_MARKDOWN_FILE": summary,
    }

    def review(which, rc, **given):
        extra_vars = {"stackplan_playbook": site.name, **variables(**given)}
        run = playbook.run(f"stackplan.compute.{which}", check=True, diff=True, env=env, extra_vars=extra_vars)
        assert (run.rc, run.writes) == (rc, []), run.stdout
        return run

    plan = review("preview", 0)
    assert (plan.stats["stackplan_summary"]["create"], plan["hosts"]["msg"]) == (8, [])
    assert "- Planned: 8 to create." in summary.read_text()

    applied = playbook(site, env=env, extra_vars={"stackplan_plan": plan.stats["stackplan_plan"]})
    (front,), (www,) = project.servers("front"), project.floating_ips()
    assert front["metadata"] == {"url": f"https://{www['floating_ip_address']}/", "text": "{{ 6 * 7 }}"}
    hosts = applied["hosts"]["msg"]
    assert [host["inventory_hostname"] for host in hosts] == ["front", "app-01"]
    assert hosts[0]["ansible_host"] == www["floating_ip_address"]
    assert hosts[0]["stackplan_instance"]["metadata"] == front["metadata"]
    assert "| done | create | 2 security groups: `web`, `db` |" in summary.read_text()
    assert review("drift", 0).stats["stackplan_summary"]["noop"] == 8

    project.neutron.put(f"/security-groups/{project.security_group('db')['id']}", {"security_group": {"name": "x"}})
    assert review("drift", 2)["Fail on drift"]["msg"] == "These differ from their description: security group db."
    assert "| planned | update | security group `db` |" in summary.read_text()

    refused = review("preview", 2, fleets=[], instances=[FRONT | {"flavor_name": "m1.small"}])
    for reason in ("Set max_prune: 1", "Set allow_stopping_for_update"):
        assert reason in "\n".join(refused["Show the refusals"]["msg"])
        assert summary.read_text().count(reason) == 1

    slips = {
        "deployment_instances is blank": {"instances": None},
        "deployment_limit is blank": {"limit": ""},
        "deployment_options is blank": {"options": None},
        "'typo' is undefined": {"limit": "{{ typo }}"},
        "'other_typo' is undefined": {"fleets": [{"name": "app", "count": "{{ other_typo }}"}]},
        "max_prune is 0": {"instances": []},
    }
    tasks = [teardown_that_fails(cause, **given) for cause, given in slips.items()]
    run = playbook(tasks, env=env, args=["--skip-tags", "always"])  # Without Ansible's own validation of the role.
    assert run.writes == []
    for cause in slips:
        assert cause in run[cause]["msg"].replace("\\", "")

    removed = playbook(site, env=env, extra_vars=variables(state="absent"))
    assert (contents(project), removed["hosts"]["msg"]) == ({}, [])
    assert "- Done: 8 deleted." in summary.read_text()
    review("drift", 0, state="absent")
