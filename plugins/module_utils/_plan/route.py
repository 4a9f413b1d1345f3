"""The states that a server passes on the way to a power state, and where each step fits among them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .._state.server import EDITABLE, POWER_STATE_OF, Server
from .steps import ChangePower, ConfirmResize, Step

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
class Route:
    states: tuple[str, ...]
    hops: tuple[Step, ...] = ()  # The step that leaves each state but the last.

    def then(self, hop: Step, state: str) -> Route:
        return Route((*self.states, state), (*self.hops, hop))

    def towards(self, power_state: str | None) -> Route:
        state = self.states[-1]
        if power_state is None or POWER_STATE_OF.get(state, state) == power_state:
            return self
        if state == "active" or (power_state == "shelved_offloaded" and state in EDITABLE):
            return self.then(_FROM_ACTIVE[power_state], _FROM_ACTIVE[power_state].ends_in)
        if state in _TO_ACTIVE:
            return self.then(ChangePower(_TO_ACTIVE[state], "active"), "active").towards(power_state)
        return self

    def places(self, step: Step) -> list[int]:
        return [index for index, state in enumerate(self.states) if step.states is None or state in step.states]

    def best_place(self, step: Step) -> int:
        """While the server is off if possible, and otherwise as soon as the record can be written."""
        return min(self.places(step), key=lambda i: (self.states[i] != "stopped", self.states[i] not in EDITABLE, i))

    def interleave(self, placed: Sequence[tuple[int, Step]]) -> tuple[Step, ...]:
        steps: list[Step] = []
        for index in range(len(self.states)):
            steps += [step for place, step in placed if place == index]
            steps += self.hops[index : index + 1]
        return tuple(steps)


def route(server: Server, power_state: str | None) -> Route:
    return Route((server.state,)).towards(power_state)


def route_through_confirmation(server: Server, power_state: str | None) -> Route:
    confirmed = Route((server.state,)).then(ConfirmResize(), "stopped" if server.powered_off else "active")
    return confirmed.towards(power_state)
