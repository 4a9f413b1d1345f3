"""The steps that change a server in place."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...._cloud.api import segment
from ...._core.job import Prediction, id_origin
from ...._core.plan import Step
from ...._digest import Secret
from ...._json import Json
from ...._versions import Version
from ...lookups import Flavor
from ..fields import with_plain
from ..job import LockedStep, ServerJob, predict_edit, predicted_server
from ..model import EDITABLE, status_of
from ..power import ConfirmResize
from ..read import REBUILDS, SERVER

_POWERED = frozenset({"active", "stopped"})


@dataclass(frozen=True)
class EditServer(Step):
    """Set attributes of the server, such as its name or description."""

    attributes: Mapping[str, str | None]

    def apply(self, job: ServerJob) -> None:
        job.write(
            "PUT", "", {"server": dict(self.attributes)}, f"set the {' and '.join(self.attributes)} of {job.name}"
        )

    def predict(self, run: Prediction) -> None:
        server = predicted_server(run)
        if name := self.attributes.get("name"):
            origin = id_origin("server", name, run.catalog.base.search(SERVER, name=name))
            run.placeholders.rename(server.id, server.name, origin)
        predict_edit(
            run, name=self.attributes.get("name", server.name), plain=with_plain(server.plain, self.attributes)
        )


@dataclass(frozen=True)
class WriteMetadata(LockedStep):
    """Remove and set keys of the server's metadata."""

    states = EDITABLE
    values: Mapping[str, str]
    remove: tuple[str, ...]

    def apply(self, job: ServerJob) -> None:
        for key in self.remove:  # First, since most clouds would take a new spelling for the same key.
            job.write("DELETE", f"/metadata/{segment(key)}", None, f"remove the metadata key {key} from {job.name}")
        if self.values:
            job.write("POST", "/metadata", {"metadata": dict(self.values)}, f"write the metadata of {job.name}")

    def predict(self, run: Prediction) -> None:
        kept = {key: value for key, value in predicted_server(run).metadata.items() if key not in self.remove}
        predict_edit(run, metadata={**kept, **self.values})


@dataclass(frozen=True)
class SetPassword(LockedStep):
    states = frozenset({"active"})
    password: Secret

    def apply(self, job: ServerJob) -> None:
        job.act("changePassword", {"adminPass": self.password.sent}, f"change the password of {job.name}")


@dataclass(frozen=True)
class Resize(LockedStep):
    """Resize the server, confirm that, and check that it has the new flavor."""

    states = _POWERED
    flavor: Flavor

    def apply(self, job: ServerJob) -> None:
        doing = f"resize {job.name} to {self.flavor.name}"
        request_id = job.act("resize", {"flavorRef": self.flavor.id}, doing)
        if job.await_idle("to be resized").state == "resized":
            ConfirmResize().apply(job)
        flavor = job.server.flavor
        if job.server.state == "error" or (flavor.name, flavor.sizes) != (self.flavor.name, self.flavor.sizes):
            raise job.failure(doing, request_id)

    def predict(self, run: Prediction) -> None:
        predict_edit(run, flavor=self.flavor)


@dataclass(frozen=True)
class Rebuild(LockedStep):
    """Rebuild the server, and wait until it is running or stopped as it was before."""

    states = _POWERED
    request: Json = field(repr=False)
    version: Version

    def apply(self, job: ServerJob) -> None:
        doing, was_stopped = f"rebuild {job.name}", job.server.state == "stopped"
        request_id = job.act("rebuild", self.request, doing, self.version)
        server = job.await_idle("to be rebuilt")
        if was_stopped and server.state == "active":  # It runs for a moment before Nova stops it again.
            server = job.await_idle("to stop again", lambda server: server.state == "stopped", limit=120)
        is_as_before = server.state == ("stopped" if was_stopped else "active")
        if not is_as_before or job.logged_failure(request_id):
            raise job.failure(doing, request_id)

    def predict(self, run: Prediction) -> None:
        server = predicted_server(run)
        state = "stopped" if server.state == "stopped" else "active"
        plain, metadata = with_plain(server.plain, self.request), self.request.get("metadata", server.metadata)
        predict_edit(
            run, image_id=self.request["imageRef"], plain=plain, metadata=metadata, state=state, status=status_of(state)
        )
        earlier = run.catalog.ask(REBUILDS, server.id)
        run.catalog.answer(REBUILDS, server.id, [(f"rebuild {len(earlier)}", True), *earlier])
