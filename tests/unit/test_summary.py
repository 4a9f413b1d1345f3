"""The summary's rows and totals, from results as a callback receives them."""

import pytest

from ansible_collections.stackplan.compute.plugins.module_utils._core.guard import merged_objections, refusal
from ansible_collections.stackplan.compute.plugins.module_utils._core.kind import Item
from ansible_collections.stackplan.compute.plugins.module_utils._core.result import not_applied, previewed
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.kind import SERVER_KIND
from ansible_collections.stackplan.compute.plugins.plugin_utils._summary import Summary
from ansible_collections.stackplan.compute.plugins.plugin_utils._summary_tables import as_markdown, as_text
from tests.support.model_tasks import plan_of_edit

RESIZE, REBUILD = {"flavor_name": "m1.small"}, {"image_name": "debian"}


def edit(name, arguments):
    return Item(SERVER_KIND, None, plan_of_edit({"name": name}, arguments), name)


def refused(item, reasons):
    return not_applied(item, failed=True, refused=True, msg=refusal(f"server {item.name}", reasons))


def failure(plan, message):
    return not_applied(plan, failed=True, msg=message, done=[])


def summary_of(*results, check_mode=False, failed=False):
    summary = Summary()
    for result in results:
        visible = {key: value for key, value in result.items() if key != "failed"}
        summary.add("the task", visible, check_mode=check_mode, failed=failed)
    return summary


def outline(summary):
    return [(row.status.value, row.action, row.names) for row in summary.rows()]


def text_of(summary):
    return [line for line, _ in as_text(summary)]


def test_alike_changes_share_a_row_and_what_erases_data_stands_out():
    edits = [edit("a", RESIZE), edit("same", {}), edit("b", REBUILD), edit("c", RESIZE)]
    summary = summary_of(*map(previewed, edits))

    assert text_of(summary) == [
        "    STATUS  ACTION   RESOURCE         CHANGE",
        "    done    resize   2 servers: a, c  ~ flavor: m1.tiny -> m1.small   # the server is stopped and "
        "started again",
        "!!  done    rebuild  server b         ~ image: cirros -> debian   # !! ERASES DATA: the root disk and any "
        "ephemeral disks are",
        "                                            erased",
    ]
    assert (summary.notice, summary.totals()) == (None, ["Done: 2 resized, 1 rebuilt."])
    assert summary.erasure == "!! ERASES DATA: 1 done."


def test_a_run_without_changes_says_so():
    summary = summary_of(previewed(edit("a", {})))
    assert text_of(summary) == []
    assert as_markdown(summary) == "## OpenStack changes\n\n- No changes.\n"


def test_check_mode_is_said_plainly_also_for_single_tasks():
    summary = summary_of(previewed(edit("a", RESIZE)), check_mode=True)
    assert summary.notice == "Check mode: this is a plan, and none of it was applied."
    assert summary.totals() == ["Planned: 1 to resize."]

    summary.add("for real", previewed(edit("b", RESIZE)), check_mode=False)
    assert summary.notice.startswith("Some tasks ran in check mode")
    assert outline(summary) == [("planned", "resize", ["a"]), ("done", "resize", ["b"])]


def test_a_change_counts_once_however_often_it_is_planned_but_each_time_that_it_is_made():
    result = previewed(edit("a", RESIZE))
    assert summary_of(result, result, check_mode=True).totals() == ["Planned: 1 to resize."]
    assert summary_of(result, result).totals() == ["Done: 2 resized."]


@pytest.mark.parametrize("verdict", [True, False])
def test_refusals_and_failures_are_never_done_whatever_failed_when_says(verdict):
    summary = summary_of(
        refused(edit("a", REBUILD), ["Set allow_rebuild"]),
        failure(edit("b", RESIZE), "No valid host."),
        {"msg": "Invalid arguments.", "action": "noop", "changes": []},
        previewed(edit("c", RESIZE)),
        failed=verdict,
    )
    assert outline(summary) == [
        ("REFUSED", "rebuild", ["a"]),
        ("FAILED", "resize", ["b"]),
        ("FAILED", None, ["the task"]),
        ("done", "resize", ["c"]),
    ]
    assert [row.lines[-1] for row in summary.rows()[1:3]] == ["No valid host.", "Invalid arguments."]
    assert summary.totals() == [
        "Done: 1 resized.",
        "Refused: 1 to rebuild.",
        "Failed: 1 to resize, 1 task with no plan to show.",
    ]
    assert summary.erasure is None


def test_each_member_of_a_fleet_has_its_own_status():
    pending = not_applied(edit("e", REBUILD), pending=True)
    members = [
        previewed(edit("a", REBUILD)),
        failure(edit("b", REBUILD), "No luck."),
        *(not_applied(edit(name, REBUILD), skipped=True, msg="Not started.") for name in "cd"),
        pending | {"action": "noop", "changes": [], "pending_changes": pending["changes"]},
    ]
    summary = summary_of({"members": members, "msg": "1 failed."}, failed=True)
    assert outline(summary) == [
        ("done", "rebuild", ["a"]),
        ("FAILED", "rebuild", ["b"]),
        ("not started", "rebuild", ["c", "d"]),
        ("pending", "rebuild", ["e"]),
    ]
    assert summary.erasure == "!! ERASES DATA: 1 done, 1 failed."


def test_a_fleet_that_is_refused_as_a_whole_gives_its_reason():
    members = [not_applied(edit("a", {"state": "absent"}), skipped=True, msg="Not started.")]
    summary = summary_of({"members": members, "refused": True, "msg": "Set max_prune: 1."}, check_mode=True)
    assert outline(summary) == [("REFUSED", "delete", ["a"]), ("REFUSED", None, ["the task"])]
    assert summary.rows()[1].lines == ["Set max_prune: 1."]


@pytest.mark.parametrize("own", [[], ["Set max_prune: 1"]])
def test_a_groups_own_reason_is_shown_beside_those_of_its_members(own):
    reasons = {"a": ["Set allow_rebuild\nimage of a"], "b": ["Set allow_rebuild\nimage of b"]}
    members = [refused(edit(name, REBUILD), each) for name, each in reasons.items()]
    message = refusal("deployment shop", [*own, *merged_objections(reasons.items())])
    rows = summary_of({"members": members, "refused": True, "msg": message}).rows()
    assert [row.lines for row in rows if row.kind == "task"] == [[f"- {each}."] for each in own]


def test_a_group_that_fails_after_its_last_change_is_not_only_done():
    summary = summary_of({"members": [previewed(edit("a", RESIZE))], "msg": "Something has changed again."})
    assert outline(summary) == [("done", "resize", ["a"]), ("FAILED", None, ["the task"])]


def test_what_is_unverified_of_a_whole_group_is_listed_too():
    member = {"resource": "floating_ip www", "changes": [], "unverified": ["port"]}
    summary = summary_of({"members": [member], "unverified": ["port", "quota"]})
    assert summary.sections() == {"Unverified": ["floating IP www: port", "task the task: quota"]}


def test_no_log_leaves_only_the_task_and_its_status():
    summary = summary_of({"censored": "hidden", "changed": True}, {"censored": "hidden", "changed": False})
    summary.add("another", {"censored": "hidden", "changed": False}, check_mode=False, failed=True)
    assert outline(summary) == [("done", None, ["the task"]), ("FAILED", None, ["another"])]
    assert [row.lines for row in summary.rows()] == [["(hidden by no_log)"]] * 2


@pytest.mark.parametrize(("arguments", "is_named_in_terminal"), [(RESIZE, False), (REBUILD, True)])
def test_long_lists_of_names_are_cut_only_in_the_terminal_and_never_for_erasure(arguments, is_named_in_terminal):
    summary = summary_of(*(previewed(edit(f"web-{number}", arguments)) for number in range(10)))
    assert ("web-9" in "".join(text_of(summary))) == is_named_in_terminal
    assert "`web-9`" in as_markdown(summary)


def test_markdown():
    summary = summary_of(previewed(edit("a", REBUILD | {"tags": ["x"]})), check_mode=True)
    assert as_markdown(summary).split("\n\n") == [
        "## OpenStack changes",
        "Check mode: this is a plan, and none of it was applied.",
        "**!! ERASES DATA: 1 planned.**",
        "- Planned: 1 to rebuild.",
        "| Status | Action | Resource | Change |\n"
        "| --- | --- | --- | --- |\n"
        "| planned | **rebuild**<br>**!! ERASES DATA** | server `a` | `+ tags: x   # in place`<br>"
        "`~ image: cirros -> debian   # !! ERASES DATA: the root disk and any ephemeral disks are erased` |\n",
    ]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("<b>*a*</b> [b](c) @d &amp;", "`<b>*a*</b> [b](c) @d &amp;`"),
        ("a | b \\| c\\", "`a \\| b \\\\| c\\`"),
        ("`a`` <i>", "``` `a`` <i> ```"),
        ("a\n# b\x1b[2K", "`a\\n# b\\u001b[2K`"),
    ],
)
def test_users_text_stays_text(text, cell):
    summary = Summary()
    summary.add(text, {"msg": text}, check_mode=False, failed=True)
    assert as_markdown(summary).splitlines()[-1] == f"| FAILED |  | task {cell} | {cell} |"
    assert all(line.isprintable() for line in text_of(summary))
