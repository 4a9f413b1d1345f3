"""Several tasks as one playbook: previewed together, and then run under that approval."""

import dataclasses
from typing import NamedTuple


class Result(NamedTuple):
    """Stands in an argument for a part of an earlier task's result: `Result(0, "instance", "id")`."""

    task: int
    resource: str
    attribute: str


def _filled(value, results):
    if isinstance(value, Result):
        return results[value.task][value.resource][value.attribute]
    if isinstance(value, dict):
        return {key: _filled(item, results) for key, item in value.items()}
    return [_filled(item, results) for item in value] if isinstance(value, list) else value


def with_results(task, results):
    return dataclasses.replace(task, arguments=_filled(task.arguments, results))


def preview_all(tasks, directory):
    previews = []
    for task in tasks:
        previews.append(with_results(task, previews).previewing(directory).run(check_mode=True))
        assert previews[-1].writes == []
    return previews


def assert_runs_as_previewed(tasks, previews):
    """Each task has the actions and fields of its preview, or is refused as that was, and one approval covers all."""
    approval, results = [each for preview in previews for each in preview.plan], []
    for task, preview in zip(tasks, previews):
        result = with_results(task, results).run(expect_plan=approval)
        print(task.module, task.arguments, preview.diff, preview.get("msg"), result.diff, result.get("msg"), sep="\n  ")
        assert (bool(result.get("failed")), result.get("refused")) == (
            bool(preview.get("failed")),
            preview.get("refused"),
        )
        assert (result.actions, result.fields, result["changed"]) == (
            preview.actions,
            preview.fields,
            preview["changed"],
        )
        assert "expect_plan" not in result.get("msg", "")
        results.append(result)
    return results
