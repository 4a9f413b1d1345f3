"""The attachment of a volume to a server as a kind of the engine."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..._core.catalog import Catalog
from ..._core.kind import Kind
from ..._core.observer import Observer
from ..._core.plan import Plan
from ..._core.resource import Named, Ref
from ..._unknown import Origin
from ..server.job import server_job
from .arguments import ATTACHMENT_OPTIONS, WantedAttachment, attachment_problems, wanted_attachment
from .plan import is_busy, plan_attachment


class AttachmentKind(Kind[WantedAttachment, Named]):
    """The stages for an attachment. `find` returns nothing, since the plan reads the server and the volume itself."""

    name = result_key = "attachment"
    options = ATTACHMENT_OPTIONS
    problems = staticmethod(attachment_problems)
    goal = staticmethod(wanted_attachment)
    job = staticmethod(server_job)

    def find(self, catalog: Catalog, goal: WantedAttachment) -> Sequence[Named]:
        return ()

    def observe(self, observer: Observer, goal: WantedAttachment) -> Sequence[Named]:
        what = f"the server {goal.server} and the volume {goal.volume} to finish what they are doing"
        observer.until(what, lambda: not is_busy(observer.catalog, goal))
        return ()

    def plan(self, catalog: Catalog, goal: WantedAttachment, found: Sequence[Named]) -> Plan:
        return plan_attachment(catalog, goal)

    def resolve(self, catalog: Catalog, origin: Origin) -> Iterable[object]:
        server, volume = origin.name.partition("/")[::2]
        return [
            (plan_attachment(catalog, WantedAttachment(Ref(server), Ref(volume))).outcome or {}).get(origin.attribute)
        ]


ATTACHMENT_KIND = AttachmentKind()
