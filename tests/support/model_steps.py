"""Take a plan's steps on the model. What Nova or Neutron would reject fails an assertion."""

import re
import string
from dataclasses import dataclass, field, replace

from ansible_collections.stackplan.compute.plugins.module_utils._plan.steps import port_key, volume_key
from ansible_collections.stackplan.compute.plugins.module_utils._state.catalog import (
    FLAVOR,
    FLOATING_IP,
    IMAGE,
    NETWORK,
    PORT,
    SECURITY_GROUP,
    SERVER,
    VOLUME,
    VOLUME_TYPE,
)
from ansible_collections.stackplan.compute.plugins.module_utils._state.note import as_marks, as_tags, encode
from ansible_collections.stackplan.compute.plugins.module_utils._state.record import (
    is_record_tag,
    own_description,
    parse_record,
    replaces_tag,
)
from ansible_collections.stackplan.compute.plugins.module_utils._state.resources import OWN_KEYS, SERVER_MARK, Port
from ansible_collections.stackplan.compute.plugins.module_utils._state.server import LOCK_REASON, Server
from tests.support.model import Model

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
    run = Run(model, plan.server and plan.server.id, own_description(model.project_id, plan.key))
    try:
        for step in plan.steps[:count]:
            run.take(step, rejects(step))
    finally:
        if made is not None:
            made.update(run.made.values())


def with_state(state):
    return {"state": state, "status": {"stopped": "SHUTOFF"}.get(state, state.upper())}


def with_tags(tags):
    assert len(tags) <= 50
    assert all(len(tag) <= 60 and not set(tag) & set(",/") for tag in tags)
    return {"tags": tuple(sorted(tag for tag in tags if not is_record_tag(tag))), "record": parse_record(tags)}


@dataclass
class Run:
    """One method for each class of step."""

    model: Model
    server_id: str
    description: str
    made: dict = field(default_factory=dict)

    def take(self, step, is_rejected=False):
        name = re.sub("(?<=.)([A-Z])", r"_\1", type(step).__name__).lower()
        if is_rejected and name == "boot":
            self.boot(step, fails=True)
        if is_rejected:
            raise RejectedError(name)
        getattr(self, name)(step)

    def on(self, step):
        replace(self, server_id=step.server.id).take(step.step)

    @property
    def server(self):
        return self.model.get(SERVER, self.server_id)

    def edit(self, **fields):
        self.model.edit(SERVER, self.server_id, **fields)

    def needs(self, states):
        assert self.server.state in states
        assert not self.server.locked or self.server.has_own_lock  # Which is lifted for each request.

    def harms(self, what, if_running=False):
        if self.server.state != "stopped" or not if_running:
            self.model.harm.append((what, self.server_id))

    # The server

    def edit_server(self, step):
        self.edit(**{name: value or "" for name, value in step.attributes.items()})

    def lock(self, step):
        self.edit(locked=True, lock_reason=LOCK_REASON)

    def unlock(self, step):
        self.edit(locked=False, lock_reason="")

    def write_tags(self, step):
        self._retag(self.server_id, step.wanted - step.present, step.present - step.wanted)

    def _retag(self, server_id, added=(), removed=()):
        server = self.model.get(SERVER, server_id)
        assert server.state in UP
        tags = {*server.tags, *(server.record.untidy_tags or server.record.tags())}
        self.model.edit(SERVER, server_id, **with_tags(tags - set(removed) | set(added)))

    def write_note(self, step):
        holder = self.made.get(step.holder, step.holder)
        parts = encode(step.content, step.kind, holder)
        if step.kind is Server:
            self._retag(holder, as_tags(parts))
        elif step.kind is Port:
            self.model.edit(PORT, holder, tags=tuple(as_tags(parts)))
        else:
            marks = {**self.model.get(VOLUME, holder).marks, **as_marks(parts), SERVER_MARK: step.mark}
            self.model.edit(VOLUME, holder, marks=marks)

    def erase_note(self, step):
        holder = step.note.holder
        if isinstance(holder, Server):
            self._retag(holder.id, removed=as_tags(step.note.parts))
        elif isinstance(holder, Port):
            self.model.edit(PORT, holder.id, tags=())
        else:
            self.model.edit(VOLUME, holder.id, marks={})

    def end_replace(self, step):
        self._retag(self.server_id, removed=[replaces_tag(step.mark)])

    def write_metadata(self, step):
        self.needs(UP)
        kept = {key: value for key, value in self.server.metadata.items() if key not in step.remove}
        self.edit(metadata=kept | dict(step.values))

    def set_password(self, step):
        self.needs({"active"})
        self.model.guests[self.server_id]["adminPass"] = step.password.sent

    def change_power(self, step):
        states, end = POWER[step.verb]
        self.needs(states)
        if step.verb == "shelve" and self.server.flavor.ephemeral:
            self.harms("emptied")
        self.edit(**with_state(end))

    def resize(self, step):
        self.needs(POWERED)
        self.harms("interrupted", if_running=True)
        self.edit(flavor=step.flavor)

    def confirm_resize(self, step):
        self.needs({"resized"})
        self.edit(**with_state("stopped" if self.server.powered_off else "active"))

    def rebuild(self, step):
        self.needs(POWERED)
        request, guest = step.request, self.model.guests[self.server_id]
        assert self.server.image_id
        assert step.version <= (2, 92)
        assert ("user_data" if step.version < (2, 57) else "personality") not in request
        self.harms("rebuilt")
        self.edit(image_id=request["imageRef"], key_pair=request.get("key_name", self.server.key_pair))
        guest.update({name: request.get(name, guest[name] if name == "user_data" else None) for name in HIDDEN})
        self.model.rebuild_log[self.server_id].append((self.model.now(), True))

    def boot(self, step, fails=False):
        model, request = self.model, step.request["server"]
        assert step.version <= model.version("nova")
        hints = step.request.get("os:scheduler_hints", {})
        self.server_id = model.make(
            SERVER,
            Server,
            request["name"],
            project_id=model.project_id,
            description=request.get("description", ""),
            metadata=request.get("metadata", {}),
            flavor=model.get(FLAVOR, request["flavorRef"]),
            image_id=request.get("imageRef"),
            key_pair=request.get("key_name"),
            config_drive=request.get("config_drive", False),
            zone=request.get("availability_zone", "az1").partition(":")[0],
            is_pinned="availability_zone" in request,
            hints={name: value if isinstance(value, list) else [value] for name, value in hints.items()},
            lock_reason="",
            created=model.now(),
            **with_tags(request["tags"]),
        ).id
        model.guests[self.server_id] = {name: request.get(name) for name in HIDDEN}
        self.made["server"] = self.server_id
        if fails:
            self.edit(has_booted=False, **with_state("error"))
        for position, nic in enumerate(() if fails else step.nics):
            self._plug(nic, self.made.get(port_key(position)))
        if request.get("networks") == "auto":
            groups = [each["name"] for each in request.get("security_groups", ())]
            port = model.make_port(model.only(NETWORK, "private").id, device_id=self.server_id)
            model.edit(PORT, port.id, groups=tuple(groups) or port.groups)
        for disk in sorted(request.get("block_device_mapping_v2", ()), key=lambda disk: disk["boot_index"] != 0):
            if disk["destination_type"] == "volume":
                self.attach_volume(self._volume_for(disk), disk["delete_on_termination"], disk.get("tag"))
        self.edit(launched=model.now())

    def delete(self, step):
        model, server = self.model, self.model.get(SERVER, step.server.id)
        assert not server.locked
        model.harm.append(("deleted", server.id))
        for volume_id, goes_with_it in server.volumes.items():
            model.edit(VOLUME, volume_id, devices={}, status="available")
            if goes_with_it or volume_id in step.discarded:
                model.remove(VOLUME, volume_id)
        for port in server.ports:
            for each in step.released if port.name else ():
                self._point(each.id, None)
            self._release(port, is_deleted=not (port.name or port.description))
        model.remove(SERVER, server.id)

    # Ports and floating IPs

    def plug(self, step):
        self.needs(POWERED | {"paused"})
        port_id = self._plug(step.nic)
        if step.nic.floating:
            self._associate(port_id, step.nic.floating)

    def prepare_port(self, step):
        self.made[step.key] = self._prepare(step.nic)

    def _prepare(self, nic):
        description = "" if nic.is_made_by_nova else self.description
        port_id = nic.port_id or self.model.make_port(nic.network_id, description=description).id
        self._edit_port(port_id, nic.attributes)
        return port_id

    def _plug(self, nic, prepared=None):
        port_id = prepared or self._prepare(nic)
        assert not self.model.get(PORT, port_id).device_id
        self.model.edit(PORT, port_id, device_id=self.server_id)
        self.model.device_tags[port_id] = nic.tag
        return port_id

    def unplug(self, step):
        self.needs(POWERED | {"paused"})
        self.harms("interrupted", if_running=True)
        for each in step.port.floating_ips if step.port.name else ():
            self._point(each.id, None if each.is_own else each.port_id)
        self._release(step.port, is_deleted=not (step.port.name or step.port.description))

    def _release(self, port, is_deleted):
        self.model.edit(PORT, port.id, device_id="")
        if is_deleted:
            self._delete_port(port.id)

    def _delete_port(self, port_id):
        for floating_ip in self.model.search(FLOATING_IP, port_id=port_id):
            self._point(floating_ip.id, None)
        self.model.remove(PORT, port_id)

    def delete_port(self, step):
        port = self.model.get(PORT, step.port.id)
        if port and not port.device_id:
            assert port.is_own
            self._delete_port(port.id)

    def edit_port(self, step):
        before = self.model.get(PORT, step.port.id)
        lifted = step.port.floating_ips if "fixed_ips" in step.attributes else ()
        for each in lifted:
            self._point(each.id, None)
        self._edit_port(before.id, step.attributes)
        for each in lifted:
            self._point(each.id, before.id)
        if (
            before.device_id == self.server_id
            and before.addresses.keys() - self.model.get(PORT, before.id).addresses.keys()
        ):
            self.harms("interrupted", if_running=True)

    def _edit_port(self, port_id, attributes):
        model, port = self.model, self.model.get(PORT, port_id)
        is_secured = attributes.get("port_security_enabled", port.port_security)
        groups = tuple(attributes.get("security_groups", port.groups if is_secured else ()))
        assert all(model.get(SECURITY_GROUP, group) for group in groups)
        assert is_secured or not groups
        model.edit(
            PORT,
            port_id,
            groups=groups,
            port_security=is_secured,
            device_id=attributes.get("device_id", port.device_id),
        )
        if "allowed_address_pairs" in attributes:
            pairs = attributes["allowed_address_pairs"]
            pairs = frozenset((pair["ip_address"], pair.get("mac_address", port.mac)) for pair in pairs)
            model.edit(PORT, port_id, address_pairs=pairs)
        if "fixed_ips" in attributes:
            addresses = model.addresses(port.network_id, attributes["fixed_ips"])
            others = [each for each in model.search(PORT) if each.id != port_id]
            assert not any(addresses.keys() & each.addresses.keys() for each in others)
            assert all(each.fixed_address in addresses for each in model.search(FLOATING_IP, port_id=port_id))
            model.edit(PORT, port_id, addresses=addresses)

    def set_floating_ip(self, step):
        for displaced in self.model.search(FLOATING_IP, port_id=step.port.id):
            if displaced.id in [each.id for each in step.port.floating_ips]:
                self._point(displaced.id, None)
        if step.floating:
            self._associate(step.port.id, step.floating)

    def _associate(self, port_id, floating):
        if floating.existing is None:
            self.model.make_floating_ip(description=self.description, port_id=port_id)
            return
        self._point(floating.existing.id, port_id)
        if not floating.stays_own:
            self.model.edit(FLOATING_IP, floating.existing.id, description="")

    def _point(self, floating_ip_id, port_id, address=None):
        port = self.model.get(PORT, port_id) if port_id else None
        assert not port_id or (address or port.address(4)) in port.addresses
        assert not port_id or {each.id for each in self.model.search(FLOATING_IP, port_id=port_id)} <= {floating_ip_id}
        self.model.edit(
            FLOATING_IP, floating_ip_id, port_id=port_id, fixed_address=port and (address or port.address(4))
        )

    def move_floating_ip(self, step):
        assert self.model.get(FLOATING_IP, step.floating_ip.id).port_id in (
            None,
            step.floating_ip.port_id,
            step.port_id,
        )
        self._point(step.floating_ip.id, step.port_id, step.fixed_address)

    def release_floating_ip(self, step):
        now = self.model.get(FLOATING_IP, step.floating_ip.id)
        if now and now.port_id in (None, step.floating_ip.port_id):
            assert now.is_own
            self.model.remove(FLOATING_IP, now.id)

    # Volumes

    def make_volume(self, step):
        attributes, name = step.attributes, step.attributes["name"]
        assert not self.model.search(VOLUME, name=name)
        self.made[volume_key(name)] = self._make_volume(
            name, attributes["size"], attributes.get("imageRef"), attributes
        )

    def make_disk(self, step):
        attributes = step.attributes
        self.made[step.key] = self._make_volume("", attributes["size"], attributes.get("imageRef"), attributes)
        marks = {key.removeprefix(OWN_KEYS): value for key, value in attributes["metadata"].items()}
        self.model.edit(VOLUME, self.made[step.key], marks=marks)

    def await_volume(self, step):
        assert self.model.get(VOLUME, step.volume_id)

    def delete_volume(self, step):
        assert self.model.get(VOLUME, step.volume_id).status == "available"
        self.model.remove(VOLUME, step.volume_id)

    def _make_volume(self, name, size, image_id, attributes):
        image, kind = self.model.get(IMAGE, image_id), self.model.get(VOLUME_TYPE, attributes.get("volume_type"))
        origin = {"image_id": image.id, "image_name": image.name, "bootable": True} if image else {}
        return self.model.make_volume(name, size=size, volume_type=kind.name if kind else "plain", **origin).id

    def _volume_for(self, disk):
        if disk["source_type"] == "volume":
            return disk.get("uuid") or self.made[disk["volume_key"]]
        name = f"{self.server_id}-blank-vol" if disk["source_type"] == "blank" else ""
        return self._make_volume(name, disk["volume_size"], disk.get("uuid"), disk)

    def grow_volume(self, step):
        assert step.size > self.model.get(VOLUME, step.volume_id).size
        self.model.edit(VOLUME, step.volume_id, size=step.size)

    def attach(self, step):
        self.needs(POWERED | {"paused", "shelved_offloaded"})
        volume_id = step.volume_id or self.model.only(VOLUME, step.volume_name).id
        self.attach_volume(volume_id, step.delete_on_termination, step.tag)

    def attach_volume(self, volume_id, delete_on_termination, tag):
        assert self.model.get(VOLUME, volume_id).status == "available"
        used = [each.device[-1] for each in self.model.attachments(self.server_id).values()]
        letter = next(each for each in string.ascii_lowercase[bool(self.server.image_id) :] if each not in used)
        self.model.edit(VOLUME, volume_id, status="in-use", devices={self.server_id: f"/dev/vd{letter}"})
        self.model.device_tags[volume_id] = tag
        self.edit(volumes={**self.server.volumes, volume_id: delete_on_termination})

    def detach(self, step):
        self.needs(POWERED | {"paused", "shelved_offloaded"})
        volumes = dict(self.server.volumes)
        is_deleted = volumes.pop(step.volume_id) and self.server.state == "shelved_offloaded"
        self.edit(volumes=volumes)
        self.model.edit(VOLUME, step.volume_id, devices={}, status="available")
        if is_deleted:
            self.model.remove(VOLUME, step.volume_id)

    def flag_volume(self, step):
        assert self.model.version("nova") >= (2, 85)
        volumes = self.model.get(SERVER, step.server_id).volumes
        self.model.edit(SERVER, step.server_id, volumes={**volumes, step.volume_id: step.delete_on_termination})
