"""A task's handle on the cloud."""

from __future__ import annotations

from typing import Any

from .api import CINDER, GLANCE, NEUTRON, NOVA, Api, Journal
from .clock import Clock
from .session import Session


class Cloud:
    def __init__(
        self,
        session: Session,
        clock: Clock,
        journal: Journal | None = None,
        facts: dict[str, Any] | None = None,
    ) -> None:
        self.session = session
        self.clock = clock
        self.journal = journal or Journal()
        self.facts = {} if facts is None else facts  # Shared by every handle of one task.
        self.nova, self.cinder, self.neutron, self.glance = (
            Api(service, session, self.facts, clock, self.journal) for service in (NOVA, CINDER, NEUTRON, GLANCE)
        )

    def api(self, service: str) -> Api:
        return {"nova": self.nova, "cinder": self.cinder, "neutron": self.neutron, "glance": self.glance}[service]

    def for_resource(self, is_quiet: bool) -> Cloud:
        """Return a handle with a journal of its own, for the work on one resource."""
        return Cloud(self.session, self.clock.silenced() if is_quiet else self.clock, None, self.facts)

    def with_extra_time(self, seconds: float = 30) -> Cloud:
        """Return a handle with a new deadline, to put things back after a failure, a timeout or an interrupt."""
        return Cloud(self.session, Clock(seconds), self.journal, self.facts)

    @property
    def has_written(self) -> bool:
        """Return whether any handle of the task has sent a write."""
        return bool(self.facts.get("written"))

    @property
    def project_id(self) -> str:
        if "project" not in self.facts:
            self.facts["project"] = self.session.project_id(self.clock)
        return str(self.facts["project"])
