"""What other people do to a server of the model, behind its task's back."""

from ansible_collections.stackplan.compute.plugins.module_utils._core.job import Prediction
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.attachment.steps import predict_attachment
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.floating_ip.model import FLOATING_IP
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.network.model import NETWORK
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.port.model import PORT
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.security_group.model import SECURITY_GROUP
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.read import SERVER
from tests.support.model_steps import with_state

FOREIGN = "foreign"


def add_metadata_and_a_tag(model, server):
    model.edit(
        SERVER, server.id, metadata={**server.metadata, FOREIGN: "1"}, tags=tuple(sorted({*server.tags, FOREIGN}))
    )


def add_a_group(model, server):
    group = model.only(SECURITY_GROUP, "db").id
    for port in (port for port in server.ports[:1] if port.port_security):
        model.edit(PORT, port.id, groups=tuple({*port.groups, group}))


def add_a_nic(model, server):
    model.make_port(model.only(NETWORK, "backend").id, device_id=server.id)


def add_a_floating_ip(model, server):
    for port in [port for port in server.ports if not port.floating_ips][:1]:
        model.make_floating_ip(port_id=port.id)


def move_a_floating_ip_to_a_port_of_its_own(model, server):
    for each in server.floating_ips[:1]:
        port = model.make_port(model.only(NETWORK, "private").id, "vip")
        model.edit(FLOATING_IP, each.id, port_id=port.id, fixed_address=port.address(4))


def attach_a_flagged_volume(model, server):
    predict_attachment(Prediction(model, model.values, None, server.id), model.make_volume(FOREIGN).id, True, None)


def stop(model, server):
    if server.state == "active":
        model.edit(SERVER, server.id, **with_state("stopped"))


MEDDLING = (
    add_metadata_and_a_tag,
    add_a_group,
    add_a_nic,
    add_a_floating_ip,
    move_a_floating_ip_to_a_port_of_its_own,
    attach_a_flagged_volume,
    stop,
)
