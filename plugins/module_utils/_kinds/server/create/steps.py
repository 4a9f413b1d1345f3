"""Boot a server, exactly once."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ...._core.job import Prediction
from ...._core.plan import Step
from ...._core.rivals import must_give_way
from ...._errors import CloudError, LookAgainError, LostReplyError
from ...._json import Json, without_unset
from ...._versions import Version
from ..delete.steps import Delete
from ..disks.match import attached_volumes, was_made_at_boot
from ..job import ServerJob
from ..model import Server
from ..network.port_steps import discard_ports, prepare_port
from ..network.read import complete
from ..network.request import NewNic, port_key
from ..read import SERVER, SERVER_NAMES, name_pattern
from ..wanted import DeleteOptions
from .predict import predict_boot


@dataclass(frozen=True)
class Boot(Step):
    """Make the ports, boot the server and wait for it. It deletes its own server if another run's is to stay."""

    request: Json = field(repr=False)  # A disk's volume_key stands for the id of a volume that an earlier step makes.
    version: Version
    nics: tuple[NewNic, ...]
    predecessor_id: str | None = None  # The one server with the same name that is expected.
    advice: str = ""  # For a failure.
    creates = True

    def apply(self, job: ServerJob) -> None:
        made_ports: list[str] = []
        try:
            request = _request(job, self, made_ports)
            server_id, request_id = _send(job, self, request)
        except LostReplyError:
            raise  # A server may yet appear that needs the ports.
        except CloudError as error:
            discard_ports(job, made_ports)
            if self.advice and not isinstance(error, LookAgainError):
                raise CloudError(f"{error} {self.advice}", error.status) from None
            raise
        job.current = Server(server_id, job.name, state="building")
        job.made["server"] = server_id

        def same_name() -> list[Server]:
            return [each for each in job.now().search(SERVER, name=job.name) if each.id != self.predecessor_id]

        has_rivals = _ids_named(job) - {server_id, self.predecessor_id}  # The cheaper list comes first.
        if has_rivals and request_id and must_give_way(job.cloud.clock, server_id, same_name):
            if any(
                disk["destination_type"] == "volume" for disk in request["server"].get("block_device_mapping_v2", ())
            ):
                job.await_idle("to be built")  # Only then is it known which volumes Nova made for it.
            _discard(job, self, made_ports)
            raise LookAgainError(f"Another run keeps creating a server named {job.name} at the same time.")
        if job.skips_wait:
            job.learned |= {"id": server_id, "status": "BUILD", "power_state": "build"}
        elif job.await_idle("to be built").state != "active":
            failure = job.failure(f"build {job.name}", request_id)
            raise CloudError(f"{failure} {self.advice}".strip())

    def predict(self, run: Prediction) -> None:
        predict_boot(run, self.request, self.nics)


def _ids_named(job: ServerJob) -> set[str]:
    names = job.now().ask(SERVER_NAMES, (("name", name_pattern(job.name) + "$"),))
    return {server_id for server_id, name in names.items() if name == job.name}


def _request(job: ServerJob, step: Boot, made_ports: list[str]) -> Json:
    server = dict(step.request["server"])
    networks = []
    for position, nic in enumerate(step.nics):
        if nic.is_made_by_nova:
            entry = {"uuid": nic.network_id, "fixed_ip": nic.address}
        elif port_key(position) in job.made:
            entry = {"port": job.made[port_key(position)]}
        else:
            port_id = prepare_port(job, nic)
            made_ports += [] if nic.port_id else [port_id]
            entry = {"port": port_id}
        networks.append(without_unset(entry | {"tag": nic.tag}))
    server.setdefault("networks", networks)
    if "block_device_mapping_v2" in server:
        disks = server["block_device_mapping_v2"] = [dict(disk) for disk in server["block_device_mapping_v2"]]
        for disk in disks:
            if "volume_key" in disk:
                disk["uuid"] = job.made[disk.pop("volume_key")]
    return {**step.request, "server": server}


def _send(job: ServerJob, step: Boot, request: Json) -> tuple[str, str]:
    """Send the boot request, and return the server's id and the request id.

    The request id is "" if the server was found after a lost reply. Then it is not certain that this run made it.
    """
    doing = f"create the server {job.name}"

    def send() -> tuple[str, str]:
        written = job.cloud.nova.write("POST", "/servers", request, doing, step.version)
        return written.body["server"]["id"], written.request_id or "unknown"

    def look() -> str | None:
        return min(_ids_named(job) - {step.predecessor_id}, default=None)

    try:
        return send()
    except LostReplyError as lost:  # Settled here, because a new plan would not wait for the server to appear.
        found = job.cloud.clock.until(f"a server named {job.name} to appear", look, lost.patience)
        return (found, "") if found else send()


def _discard(job: ServerJob, step: Boot, made_ports: list[str]) -> None:
    """Remove a server that this run made, with the volumes and ports made for it, and nothing else."""
    server = complete(job.now(), [job.server])[0]
    given = {disk.get("uuid") for disk in step.request["server"].get("block_device_mapping_v2", ())} | {
        *job.made.values()
    }
    made = [
        volume.id
        for volume in attached_volumes(job.now(), server)
        if volume.id not in given and was_made_at_boot(volume, server)
    ]
    Delete(server, DeleteOptions(), discarded=tuple(made), is_permanent=True).apply(replace(job, skips_wait=False))
    discard_ports(job, made_ports)
