"""Take a plan's steps, each with the function for its kind."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Callable

from .._plan import steps
from . import attachments, boot, delete, floating_ips, network, notes, server, tags, volumes
from .job import Job

_HANDLERS: dict[type[steps.Step], Callable[[Job, Any], None]] = {
    steps.Boot: boot.boot,
    steps.Delete: delete.delete_server,
    steps.EditServer: server.edit,
    steps.WriteTags: tags.write_tags,
    steps.WriteMetadata: server.write_metadata,
    steps.SetPassword: server.set_password,
    steps.ChangePower: server.change_power,
    steps.Resize: server.resize,
    steps.ConfirmResize: server.confirm_resize,
    steps.Rebuild: server.rebuild,
    steps.Plug: network.plug,
    steps.Unplug: network.unplug,
    steps.EditPort: network.edit_port,
    steps.SetFloatingIp: floating_ips.set_floating_ip,
    steps.MoveFloatingIp: floating_ips.move,
    steps.ReleaseFloatingIp: floating_ips.release,
    steps.PreparePort: network.prepare,
    steps.DeletePort: network.delete_port,
    steps.MakeDisk: volumes.make_disk,
    steps.MakeVolume: volumes.make,
    steps.AwaitVolume: volumes.await_volume,
    steps.EditVolume: volumes.edit,
    steps.GrowVolume: volumes.grow,
    steps.SetReadOnly: volumes.set_read_only,
    steps.DeleteVolume: volumes.delete,
    steps.Attach: attachments.attach,
    steps.Detach: attachments.detach,
    steps.FlagVolume: attachments.flag,
    steps.ClearReservation: attachments.clear_reservation,
    steps.WriteNote: notes.write,
    steps.EraseNote: notes.erase,
    steps.EndReplace: notes.end_replace,
    steps.Lock: server.lock,
    steps.Unlock: server.unlock,
}


def take_steps(job: Job, planned: Sequence[steps.Step], skips_last_wait: bool = False) -> None:
    last = next((step for step in reversed(planned) if not isinstance(step, steps.Lock)), None)
    is_locked = job.current is not None and job.current.has_own_lock
    for step in planned:
        job.is_current_fresh = False
        job.skips_wait = skips_last_wait and step is last
        job.lifts_lock = is_locked and step.is_blocked_by_lock
        if isinstance(step, steps.On):
            _HANDLERS[type(step.step)](replace(job, current=step.server), step.step)
        else:
            _HANDLERS[type(step)](job, step)
        is_locked = isinstance(step, steps.Lock) or (is_locked and not isinstance(step, steps.Unlock))
