"""Boot a server, exactly once."""

from __future__ import annotations

from dataclasses import replace

from .._arguments.values import without_unset
from .._cloud.rivals import must_give_way
from .._cloud.servers import complete, ids_named, named
from .._errors import CloudError, LookAgainError, LostReplyError
from .._plan import steps
from .._state.disks import attached_volumes, was_made_at_boot
from .._state.resources import Json
from .._state.server import Server
from .._state.wanted import Conduct
from . import network
from .delete import delete_server
from .job import Job


def boot(job: Job, step: steps.Boot) -> None:
    made_ports: list[str] = []
    try:
        request = _request(job, step, made_ports)
        server_id, request_id = _send(job, step, request)
    except LostReplyError:
        raise  # A server may yet appear that needs the ports.
    except CloudError as error:
        network.discard_ports(job, made_ports)
        if step.advice and not isinstance(error, LookAgainError):
            raise CloudError(f"{error} {step.advice}", error.status) from None
        raise
    job.current = Server(server_id, job.name, state="building")
    job.made["server"] = server_id

    def namesakes() -> list[Server]:
        return [each for each in named(job.cloud, job.name) if each.id != step.predecessor_id]

    has_rivals = set(ids_named(job.cloud, job.name)) - {server_id, step.predecessor_id}  # The cheaper list comes first.
    if has_rivals and request_id and must_give_way(job.cloud.clock, server_id, namesakes):
        if any(disk["destination_type"] == "volume" for disk in request["server"].get("block_device_mapping_v2", ())):
            job.await_idle("to be built")  # Only then is it known which volumes Nova made for it.
        _discard(job, step, made_ports)
        raise LookAgainError(f"Another run keeps creating a server named {job.name} at the same time.")
    if job.skips_wait:
        job.learned |= {"id": server_id, "status": "BUILD", "power_state": "build"}
    elif job.await_idle("to be built").state != "active":
        failure = job.failure(f"build {job.name}", request_id)
        raise CloudError(f"{failure} {step.advice}".strip())


def _request(job: Job, step: steps.Boot, made_ports: list[str]) -> Json:
    server = dict(step.request["server"])
    networks = []
    for position, nic in enumerate(step.nics):
        if nic.is_made_by_nova:
            entry = {"uuid": nic.network_id, "fixed_ip": nic.address}
        elif steps.port_key(position) in job.made:
            entry = {"port": job.made[steps.port_key(position)]}
        else:
            port_id = network.prepare_port(job, nic)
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


def _send(job: Job, step: steps.Boot, request: Json) -> tuple[str, str]:
    """The server's id and the request's. Without the latter, it is not certain that this run made the server."""
    doing = f"create the server {job.name}"

    def send() -> tuple[str, str]:
        written = job.cloud.nova.write("POST", "/servers", request, doing, step.version)
        return written.body["server"]["id"], written.request_id or "unknown"

    def look() -> str | None:
        return next((each for each in ids_named(job.cloud, job.name) if each != step.predecessor_id), None)

    try:
        return send()
    except LostReplyError as lost:  # Settled here, because a new plan would not wait for the server to appear.
        found = job.cloud.clock.until(f"a server named {job.name} to appear", look, lost.patience)
        return (found, "") if found else send()


def _discard(job: Job, step: steps.Boot, made_ports: list[str]) -> None:
    """Remove a server that this run made, with the volumes and ports made for it, and nothing else."""
    server = complete(job.cloud, [job.server])[0]
    given = {disk.get("uuid") for disk in step.request["server"].get("block_device_mapping_v2", ())} | {
        *job.made.values()
    }
    made = [
        volume.id
        for volume in attached_volumes(job.now(), server)
        if volume.id not in given and was_made_at_boot(volume, server)
    ]
    delete_server(
        replace(job, skips_wait=False),
        steps.Delete(server, Conduct(), discarded=tuple(made), must_vanish=True),
    )
    network.discard_ports(job, made_ports)
