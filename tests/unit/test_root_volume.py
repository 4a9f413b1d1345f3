"""Which volume is the root. Libvirt names the first disk of each bus, which devcloud does not imitate."""

import pytest

from ansible_collections.stackplan.compute.plugins.module_utils._kinds.lookups import IMAGE
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.volume.model import VOLUME
from tests.support.model import Model
from tests.support.model_tasks import WEB, apply, plan
from tests.support.samples import existing, root_from


def with_bootable_data_at_vda(arguments, root_device):
    model = Model()
    data = model.make_volume("data", bootable=True, image_id=model.only(IMAGE, "debian").id, image_name="debian")
    task = WEB | {"block_device": [*arguments, existing(data.id, boot_index=-1)]}
    apply(model, task)
    server = model.server()
    for volume_id in server.volumes:
        model.edit(VOLUME, volume_id, devices={server.id: "/dev/vda" if volume_id == data.id else root_device})
    return model, task


@pytest.mark.parametrize(("bus", "device"), [("scsi", "/dev/sda"), ("ide", "/dev/hda")])
def test_a_root_on_another_bus_leaves_vda_to_a_data_disk(bus, device):
    model, task = with_bootable_data_at_vda([root_from("cirros", disk_bus=bus)], device)

    assert plan(model, task).changes == ()


def test_a_local_root_on_another_bus_stays_local_when_its_image_is_deleted():
    model, task = with_bootable_data_at_vda([root_from("cirros", destination_type="local", disk_bus="scsi")], None)
    model.remove(IMAGE, model.only(IMAGE, "cirros").id)

    assert plan(model, task).changes == ()
