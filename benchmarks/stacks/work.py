"""Create, keep and delete a stack: the set-up, the command to time, and the proof that the command did it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from benchmarks.contenders import Ansible, OpenTofu, Ours
from benchmarks.measure import Command, Trial, had_nothing_to_do, require
from benchmarks.project import Project
from benchmarks.stacks import playbooks, tofu
from benchmarks.stacks.contents import clear, differences
from benchmarks.stacks.stack import Stack
from benchmarks.work import Work


@dataclass(frozen=True)
class StackWork:
    """Each tool has a project for each size of the stack, where a row finds what the one before left."""

    design: Callable[[str, int], Stack]

    def create(self, work: Work, tool: Ansible | OpenTofu, count: int) -> Trial:
        project, stack = self._place(work, tool, count)
        command = _apply(tool, project, stack)
        clear(project)
        return Trial(command, lambda _output, _requests: _require_contents(project, stack))

    def keep(self, work: Work, tool: Ansible | OpenTofu, count: int) -> Trial:
        project, _stack, command = self._built(work, tool, count)
        if isinstance(tool, OpenTofu):
            command = tool.command(project, "plan", "-detailed-exitcode")
        return Trial(command, partial(had_nothing_to_do, service="neutron"))

    def delete(self, work: Work, tool: Ansible | OpenTofu, count: int) -> Trial:
        project, stack, _command = self._built(work, tool, count)
        if isinstance(tool, OpenTofu):
            command = tool.delete(project)
        else:
            command = tool.play(project, playbooks.our_teardown(tool, stack))
        return Trial(command, lambda _output, _requests: _require_contents(project, None))

    def _place(self, work: Work, tool: Ansible | OpenTofu, count: int) -> tuple[Project, Stack]:
        """The stack has its project's name, since all the projects share one user's key pairs."""
        project = work.project(f"{tool.label}-{self.design.__name__}-{count}", bare=True)
        return project, self.design(project.name, count)

    def _built(self, work: Work, tool: Ansible | OpenTofu, count: int) -> tuple[Project, Stack, Command]:
        """With the command that applies the stack, which is run only if the project does not hold it yet."""
        project, stack = self._place(work, tool, count)
        command = _apply(tool, project, stack)
        if differences(project, stack):
            clear(project)
            command.run()
            _require_contents(project, stack)
        return project, stack, command


def _apply(tool: Ansible | OpenTofu, project: Project, stack: Stack) -> Command:
    if isinstance(tool, OpenTofu):
        tool.initialise(project, tofu.configuration(stack))
        return tool.command(project, "apply", "-auto-approve")
    tasks = playbooks.our_tasks if isinstance(tool, Ours) else playbooks.peer_tasks
    return tool.play(project, tasks(tool, stack))


def _require_contents(project: Project, stack: Stack | None) -> None:
    wrong = differences(project, stack)
    require(not wrong, f"{project.name} has {len(wrong)} differences: {'; '.join(wrong[:10])}")
