"""Take a plan's steps on the model, by their own predictions. What Nova or Neutron would reject fails an assertion."""

import re
from dataclasses import replace

from ansible_collections.stackplan.compute.plugins.module_utils._core.job import Prediction
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.floating_ip.model import FLOATING_IP
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.port.model import PORT
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.security_group.model import SECURITY_GROUP
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.create.steps import Boot
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.model import Server
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.network.floating_ip_steps import (
    MoveFloatingIp,
    SetFloatingIp,
)
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.network.port_steps import (
    EditPort,
    Plug,
    PreparePort,
)
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.read import SERVER
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.record.format import (
    is_record_tag,
    parse_record,
)
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.record.steps import WriteTags
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.replace.note_steps import WriteNote
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.replace.rollback_plan import OnOtherServer
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.volume.model import VOLUME

# Nova's rules are stated here afresh, so that they check the planner's.
POWERED = {"active", "stopped"}
UP = POWERED | {"paused", "suspended"}
POWER = {
    "os-start": ({"stopped"}, "active"),
    "os-stop": ({"active"}, "stopped"),
    "pause": ({"active"}, "paused"),
    "unpause": ({"paused"}, "active"),
    "suspend": ({"active"}, "suspended"),
    "resume": ({"suspended"}, "active"),
    "shelve": (UP, "shelved_offloaded"),
    "unshelve": ({"shelved_offloaded"}, "active"),
}
HIDDEN = ("user_data", "personality", "adminPass")


class RejectedError(Exception):
    """The cloud has refused a step, or failed to build the server."""


def take_steps(model, plan, count=None, rejects=lambda step: False, made=None):
    """With `count`, as a run that dies after that many. The ids of what it makes are added to `made`."""
    run = Prediction(model, model.values, plan, plan.before.id if plan.before else "")
    try:
        for step in plan.steps[:count]:
            if rejects(step):
                if isinstance(step, Boot):
                    _fail_to_build(run, step)
                raise RejectedError
            _take(run, step)
    finally:
        if made is not None:
            made.update(run.made.values())


def _take(run, step):
    if isinstance(step, OnOtherServer):
        return _take(replace(run, resource_id=step.server.id), step.step)
    rules = Rules(run.catalog, run.resource_id)
    getattr(rules, re.sub("(?<=.)([A-Z])", r"_\1", type(step).__name__).lower(), lambda step: None)(step)
    step.predict(run)
    if isinstance(step, Boot):
        run.catalog.edit(SERVER, run.resource_id, zone=run.catalog.get(SERVER, run.resource_id).zone or "az1")
        run.catalog.guests[run.resource_id] = {name: step.request["server"].get(name) for name in HIDDEN}
    _assert_consistent(run.catalog, step)


def _fail_to_build(run, step):
    asked = {name: value for name, value in step.request["server"].items() if name != "networks"}
    _take(run, replace(step, request=step.request | {"server": asked}, nics=()))
    run.catalog.edit(SERVER, run.resource_id, has_booted=False, **with_state("error"))


def _assert_consistent(model, step):
    if isinstance(step, (WriteTags, WriteNote, Boot)):
        for server in model.search(SERVER):
            with_tags([*server.tags, *server.record.tags()])
    if not isinstance(step, (Boot, Plug, EditPort, PreparePort, SetFloatingIp, MoveFloatingIp)):
        return
    ports = model.all(PORT)
    addresses = [address for port in ports.values() for address in port.addresses]
    assert len(addresses) == len(set(addresses))
    for port in ports.values():
        assert all(model.get(SECURITY_GROUP, group) for group in port.groups)
        assert port.port_security or not port.groups
    associated = [each for each in model.search(FLOATING_IP) if each.port_id]
    assert all(each.fixed_address in ports[each.port_id].addresses for each in associated)
    assert len({each.fixed_address for each in associated}) == len(associated)


def with_state(state):
    return {"state": state, "status": {"stopped": "SHUTOFF"}.get(state, state.upper())}


def with_tags(tags):
    assert len(tags) <= 50
    assert all(len(tag) <= 60 and not set(tag) & set(",/") for tag in tags)
    return {"tags": tuple(sorted(tag for tag in tags if not is_record_tag(tag))), "record": parse_record(tags)}


class Rules:
    """What must hold before each class of step, and the harm that it does."""

    def __init__(self, model, server_id):
        self.model, self.server = model, model.get(SERVER, server_id)

    def needs(self, states):
        assert self.server.state in states
        assert not self.server.locked or self.server.has_own_lock  # Which is lifted for each request.

    def harms(self, what, if_running=False):
        if self.server.state != "stopped" or not if_running:
            self.model.harm.append((what, self.server.id))

    def write_tags(self, step):
        assert self.server.state in UP

    end_replace = write_tags

    def write_note(self, step):
        assert step.kind is not Server or self.model.get(SERVER, step.holder).state in UP

    def erase_note(self, step):
        assert not isinstance(step.note.holder, Server) or self.model.get(SERVER, step.note.holder.id).state in UP

    def write_metadata(self, step):
        self.needs(UP)

    def set_password(self, step):
        self.needs({"active"})
        self.model.guests[self.server.id]["adminPass"] = step.password.sent

    def change_power(self, step):
        states, end = POWER[step.verb]
        self.needs(states)
        assert step.ends_in == end
        if step.verb == "shelve" and self.server.flavor.ephemeral:
            self.harms("emptied")

    def resize(self, step):
        self.needs(POWERED)
        self.harms("interrupted", if_running=True)

    def confirm_resize(self, step):
        self.needs({"resized"})

    def rebuild(self, step):
        self.needs(POWERED)
        request, guest = step.request, self.model.guests[self.server.id]
        assert self.server.image_id
        assert step.version <= (2, 92)
        assert ("user_data" if step.version < (2, 57) else "personality") not in request
        self.harms("rebuilt")
        guest.update({name: request.get(name, guest[name] if name == "user_data" else None) for name in HIDDEN})

    def boot(self, step):
        assert step.version <= self.model.version("nova")
        for nic in step.nics:
            self._is_free(nic)
        for disk in step.request["server"].get("block_device_mapping_v2", ()):
            if disk["source_type"] == "volume" and "uuid" in disk:
                assert self.model.get(VOLUME, disk["uuid"]).status == "available"

    def delete(self, step):
        assert not self.model.get(SERVER, step.server.id).locked
        self.model.harm.append(("deleted", step.server.id))

    def _is_free(self, nic):
        assert not (nic.port_id and self.model.get(PORT, nic.port_id).device_id)

    def plug(self, step):
        self.needs(POWERED | {"paused"})
        self._is_free(step.nic)

    def unplug(self, step):
        self.needs(POWERED | {"paused"})
        self.harms("interrupted", if_running=True)

    def delete_port(self, step):
        port = self.model.get(PORT, step.port.id)
        assert port is None or port.device_id or port.is_own

    def edit_port(self, step):
        port = self.model.get(PORT, step.port.id)
        kept = {each.get("ip_address") for each in step.attributes.get("fixed_ips", ())}
        if "fixed_ips" in step.attributes and port.device_id == self.server.id and port.addresses.keys() - kept:
            self.harms("interrupted", if_running=True)

    def move_floating_ip(self, step):
        assert self.model.get(FLOATING_IP, step.floating_ip.id).port_id in (
            None,
            step.floating_ip.port_id,
            step.port_id,
        )

    def release_floating_ip(self, step):
        now = self.model.get(FLOATING_IP, step.floating_ip.id)
        assert now is None or now.is_own or now.port_id not in (None, step.floating_ip.port_id)

    def make_volume(self, step):
        assert not self.model.search(VOLUME, name=step.attributes["name"])

    def await_volume(self, step):
        assert self.model.get(VOLUME, step.volume_id)

    def delete_volume(self, step):
        assert self.model.get(VOLUME, step.volume_id).status == "available"

    def grow_volume(self, step):
        assert step.size > self.model.get(VOLUME, step.volume_id).size

    def attach(self, step):
        self.needs(POWERED | {"paused", "shelved_offloaded"})
        assert not step.volume_id or self.model.get(VOLUME, step.volume_id).status == "available"

    def detach(self, step):
        self.needs(POWERED | {"paused", "shelved_offloaded"})
        assert not (self.server.volumes[step.volume_id] and self.server.state == "shelved_offloaded"), "Nova deletes it"

    def flag_volume(self, step):
        assert self.model.version("nova") >= (2, 85)
