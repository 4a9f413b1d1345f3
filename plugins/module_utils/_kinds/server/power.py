"""The states that a server passes on the way to a power state, and where each step fits among them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..._core.job import Prediction
from ..._core.plan import Step
from ..._errors import CloudError
from ..volume.steps import predict_holder
from .job import LockedStep, ServerJob, predict_edit, predicted_server
from .model import EDITABLE, POWER_STATE_OF, SHELVED, Server, status_of
from .read import ATTACHMENTS


@dataclass(frozen=True)
class ChangePower(LockedStep):
    """Send one power action, such as stop or unshelve, and wait for the state that it ends in."""

    verb: str
    ends_in: str

    def apply(self, job: ServerJob) -> None:
        verb = self.verb.removeprefix("os-")
        request_id = job.act(self.verb, None, f"{verb} {job.name}")
        if not job.skips_wait and job.await_idle(f"to {verb}").power_state != POWER_STATE_OF.get(
            self.ends_in, self.ends_in
        ):
            raise job.failure(f"{verb} {job.name}", request_id)

    def predict(self, run: Prediction) -> None:
        server, is_shelved = predicted_server(run), self.ends_in in SHELVED
        predict_edit(run, state=self.ends_in, status=status_of(self.ends_in))
        for each in (
            run.catalog.ask(ATTACHMENTS, server.id).values() if server.volumes and "shelve" in self.verb else ()
        ):
            predict_holder(run.catalog, each.volume_id, server.id, None if is_shelved else each.device, is_shelved)


@dataclass(frozen=True)
class ConfirmResize(LockedStep):
    """Confirm a resize, unless the cloud has done so, and wait for that to end."""

    def apply(self, job: ServerJob) -> None:
        doing, request_id = f"confirm the resize of {job.name}", ""
        try:
            request_id = job.act("confirmResize", None, doing)
        except CloudError as error:
            is_confirmed_by_cloud = error.status in (400, 409) and "is locked" not in str(error)
            if not is_confirmed_by_cloud:
                raise
        if job.await_idle("to confirm its resize", lambda server: server.state != "resized").state == "error":
            raise job.failure(doing, request_id)

    def predict(self, run: Prediction) -> None:
        state = "stopped" if predicted_server(run).powered_off else "active"
        predict_edit(run, state=state, status=status_of(state))


_TO_ACTIVE = {
    "stopped": "os-start",
    "paused": "unpause",
    "suspended": "resume",
    "rescued": "unrescue",
    "shelved": "unshelve",
    "shelved_offloaded": "unshelve",
}
_FROM_ACTIVE = {
    "shutoff": ChangePower("os-stop", "stopped"),
    "paused": ChangePower("pause", "paused"),
    "shelved_offloaded": ChangePower("shelve", "shelved_offloaded"),
    "suspended": ChangePower("suspend", "suspended"),  # Only to put a server back as it was.
}


@dataclass(frozen=True)
class PowerPath:
    """The states that a server passes through, from its present one, and the steps between them."""

    states: tuple[str, ...]
    hops: tuple[Step, ...] = ()  # The step that leaves each state but the last.

    def then(self, hop: Step, state: str) -> PowerPath:
        """Return the path with one more step, and the state that it leads to."""
        return PowerPath((*self.states, state), (*self.hops, hop))

    def towards(self, power_state: str | None) -> PowerPath:
        """Return the path extended to a power state, or unchanged if it is there or no action leads there."""
        state = self.states[-1]
        if power_state is None or POWER_STATE_OF.get(state, state) == power_state:
            return self
        if state == "active" or (power_state == "shelved_offloaded" and state in EDITABLE):
            return self.then(_FROM_ACTIVE[power_state], _FROM_ACTIVE[power_state].ends_in)
        if state in _TO_ACTIVE:
            return self.then(ChangePower(_TO_ACTIVE[state], "active"), "active").towards(power_state)
        return self

    def places(self, step: Step) -> list[int]:
        """Return the indexes of the states that allow a step."""
        return [index for index, state in enumerate(self.states) if step.states is None or state in step.states]

    def best_place(self, step: Step) -> int:
        """Return where to take a step: while the server is off, or else as soon as the record can be written."""
        return min(self.places(step), key=lambda i: (self.states[i] != "stopped", self.states[i] not in EDITABLE, i))

    def interleave(self, placed: Sequence[tuple[int, Step]]) -> tuple[Step, ...]:
        """Return the path's own steps, with each placed step in the state that its index names."""
        steps: list[Step] = []
        for index in range(len(self.states)):
            steps += [step for place, step in placed if place == index]
            steps += self.hops[index : index + 1]
        return tuple(steps)


def power_path(server: Server, power_state: str | None) -> PowerPath:
    """Return the path from the server's state to a power state."""
    return PowerPath((server.state,)).towards(power_state)


def path_through_confirmation(server: Server, power_state: str | None) -> PowerPath:
    """Return the path that confirms a pending resize, and then goes on to a power state."""
    confirmed = PowerPath((server.state,)).then(ConfirmResize(), "stopped" if server.powered_off else "active")
    return confirmed.towards(power_state)
