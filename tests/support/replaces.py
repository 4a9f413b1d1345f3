"""Stories of a replace in each of its three orders. Their servers hold things that only the cloud knows of."""

import dataclasses
import time

from tests.support.census import TRAITS, differences
from tests.support.laps import Move
from tests.support.readings import port_on, tags_of, the_server
from tests.support.samples import BACKEND, POOLED, PRIVATE, existing
from tests.support.tasks import Task

METADATA = {"role": "web"}
ZONES = {"availability_zone": "az2"}, {"availability_zone": "az1"}


@dataclasses.dataclass(frozen=True)
class Replace(Move):
    reverted: Task
    deletes_first: bool = False

    @property
    def failing(self):
        """The task, with a new server that fails to build."""
        return self.task.using(metadata={**METADATA, "devcloud_fail": "build"})

    def verify(self, before, after):
        """The new server is what the task asks for, and in all else like the old one."""
        asked = self.task.arguments
        (old,), (new,) = before["servers"].values(), after["servers"].values()
        assert new["id"] != old["id"]
        listed = [disk["uuid"] for disk in asked.get("block_device", ())]
        expected = TRAITS["servers"](old)
        expected.update(tags=tags_of(old), disks=[each for each in expected["disks"] if each.volume in listed])
        if "config_drive" in asked:
            expected["config_drive"] = "True" if asked["config_drive"] else ""
        else:
            expected["zone"] = asked["availability_zone"]
        assert {**TRAITS["servers"](new), "tags": tags_of(new)} == expected
        assert _nics(after, new) == _nics(before, old)

        for kind in ("volumes", "floating_ips"):
            assert after[kind].keys() == before[kind].keys()
        assert all(each["status"] == "available" for key, each in after["volumes"].items() if key not in listed)
        ports = [each for each in after["ports"].values() if each["device_id"] == new["id"]]
        held = {each["ip_address"] for port in ports for each in port["fixed_ips"]}
        for nic in asked.get("network") or ():
            assert "fixed_ip_v4" not in nic or nic["fixed_ip_v4"] in held
            if "port" in nic:
                assert after["ports"][nic["port"]] in ports
                changed = {each.trait for each in differences(before, after) if each.id == nic["port"]}
                assert changed <= {"device_id", "tags"}
                assert set(after["ports"][nic["port"]]["tags"]) >= set(before["ports"][nic["port"]]["tags"])


def _nics(found, server):
    return sorted(
        (
            *map(TRAITS["ports"](port).get, ("network_id", "groups", "pairs", "port_security_enabled")),
            sorted(key for key, each in found["floating_ips"].items() if each["port_id"] == port["id"]),
        )
        for port in found["ports"].values()
        if port["device_id"] == server["id"]
    )


def _task(kit, **arguments):
    return kit.server.using(allow_replace=True, metadata=METADATA, user_data="", **arguments)


def _there_and_back(task, there, back, deletes_first=False):
    return [
        Replace("replace", task.using(**one), task.using(**other), deletes_first)
        for one, other in ((there, back), (back, there))
    ]


def _add_by_hand(kit):
    server = the_server(kit.cloud, kit.name)
    kit.cloud.set_metadata(server, owner="ops")
    kit.cloud.nova.put(f"/servers/{server['id']}/tags/audited")
    kit.cloud.nova.put(f"/servers/{server['id']}", {"server": {"description": "the shop"}})
    return server


def _boot_in_a_group(kit, **fields):
    hints = {"group": kit.cloud.create_server_group()["id"]}
    kit.cloud.create_server(kit.name, availability_zone="az1", key_name="key1", scheduler_hints=hints, **fields)


def _users_port(kit, network):
    port = kit.cloud.create_port(network, allowed_address_pairs=[{"ip_address": "198.18.200.1"}])
    kit.cloud.neutron.put(f"/ports/{port['id']}/tags/mine")
    time.sleep(1)  # A port as young as its server may be Nova's, which costs the first replace a write more.
    return port


def _second_floating_ip(kit, port):
    """Neutron allows a fixed address one floating IP from each external network."""
    external = kit.admin.create_network(cidrs=["198.19.64.0/24"], **{"router:external": True})
    neutron = kit.cloud.neutron
    router = neutron.post("/routers", {"router": {"external_gateway_info": {"network_id": external["id"]}}})["router"]
    (subnet,) = neutron.get("/subnets", network_id=port["network_id"], ip_version=4)["subnets"]
    leg = kit.cloud.create_port(port["network_id"], fixed_ips=[{"subnet_id": subnet["id"]}])
    neutron.put(f"/routers/{router['id']}/add_router_interface", {"port_id": leg["id"]})
    neutron.post("/floatingips", {"floatingip": {"floating_network_id": external["id"], "port_id": port["id"]}})


def sharing_nothing(kit):
    """A stopped server in a group, with two floating IPs on its NIC, and a flagged volume that is not listed."""
    cloud, task, unlisted = kit.cloud, _task(kit, network=[POOLED]), kit.cloud.create_volume()
    _boot_in_a_group(kit)
    there, back = _there_and_back(task, *ZONES)
    back.task()
    server = _add_by_hand(kit)
    _second_floating_ip(kit, port_on(cloud, server, "private"))
    cloud.act(server, "os-stop", until="SHUTOFF")
    attach = Move("", lambda: cloud.attach(the_server(cloud, kit.name), unlisted, delete_on_termination=True))
    attach.task()
    return [there, attach, back, attach]


def sharing_volumes(kit):
    """Two data volumes with tags, of which the first is flagged, and a port of the task's own with its address."""
    second, first = (kit.cloud.create_volume(metadata={"owner": "ops"}) for _ in range(2))
    disks = [
        existing(first, tag="data", delete_on_termination=True, boot_index=-1),
        existing(second, tag="logs", boot_index=-1),
    ]
    nic = {**BACKEND, "fixed_ip_v4": kit.cloud.free_ip("backend"), "security_groups": ["db"]}
    nic["allowed_address_pairs"] = [{"ip_address": "198.18.200.1"}]  # So that Nova does not make the first port.
    there, back = _there_and_back(_task(kit, block_device=disks, network=[nic]), *ZONES)
    back.task()
    _add_by_hand(kit)
    return [there, back]


def sharing_addresses(kit):
    """A paused server with a user's port, and a pinned address and floating IP on a port that Nova made."""
    cloud, floating_ip = kit.cloud, kit.cloud.create_floating_ip()
    nics = [{**PRIVATE, "fixed_ip_v4": cloud.free_ip()}, {"port": _users_port(kit, "backend")["id"]}]
    there, back = _there_and_back(_task(kit, network=nics), *ZONES)

    def set_the_scene():
        """Anew for each replace, since the new server's port need not be one that Nova made."""
        back.task(state="absent")
        back.task()
        server = _add_by_hand(kit)
        port = port_on(cloud, server, "private")
        assert not port["description"], "Nova did not make this port"
        cloud.neutron.put(f"/floatingips/{floating_ip['id']}", {"floatingip": {"port_id": port["id"]}})
        cloud.act(server, "pause", until="PAUSED")

    set_the_scene()
    return [there, Move("", set_the_scene)]


def sharing_a_volume_while_shelved(kit):
    """Nova takes no tags on this server, and deletes a flagged volume that is detached from it."""
    disk = existing(kit.cloud.create_volume(), delete_on_termination=True)
    task = _task(kit, block_device=[disk], network=None, network_mode="none")
    there, back = _there_and_back(task, {"config_drive": True}, {"config_drive": False})
    back.task()
    kit.cloud.act(_add_by_hand(kit), "shelve", until="SHELVED_OFFLOADED")
    return [there, back]


def sharing_the_root(kit):
    """A stopped server in a group, with a flagged root volume, a data volume, and a floating IP on a user's port."""
    cloud, port = kit.cloud, _users_port(kit, "private")
    disks = [
        existing(cloud.create_volume(image="cirros"), boot_index=0, delete_on_termination=True),
        existing(cloud.create_volume(metadata={"owner": "ops"}), boot_index=-1, tag="data"),
    ]
    mapping = [{**disk, "destination_type": "volume"} for disk in disks]
    _boot_in_a_group(kit, image=None, networks=[{"port": port["id"]}], block_device_mapping_v2=mapping)
    cloud.create_floating_ip(port)
    task = _task(kit, image_name=None, block_device=disks, network=[{"port": port["id"]}])
    there, back = _there_and_back(task, *ZONES, deletes_first=True)
    back.task()
    cloud.act(_add_by_hand(kit), "os-stop", until="SHUTOFF")
    return [there, back]


def told_to_delete_first(kit):
    """With no volume, so only a port can hold what is carried over."""
    task = _task(kit, network=[{**POOLED, "security_groups": ["web"]}], create_before_destroy=False)
    there, back = _there_and_back(task, *ZONES, deletes_first=True)

    def set_the_scene():
        """Anew for each replace, since only a port that Nova made has to be made again."""
        back.task(state="absent")
        back.task(key_pair="key1")
        _add_by_hand(kit)

    set_the_scene()
    return [there, Move("", set_the_scene)]


KEEPING_THE_OLD = (sharing_volumes, sharing_addresses, sharing_nothing, sharing_a_volume_while_shelved)
STORIES = (*KEEPING_THE_OLD, sharing_the_root, told_to_delete_first)
VARIANTS = (sharing_addresses, sharing_a_volume_while_shelved, told_to_delete_first)  # The rest cover each order.
