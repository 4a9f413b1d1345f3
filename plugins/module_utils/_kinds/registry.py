"""Every kind of resource that the engine manages."""

from __future__ import annotations

from typing import Any

from .._core.kind import Kind


def all_kinds() -> tuple[Kind[Any, Any], ...]:
    """Import and return them. Ansible compiles a collection at every start, and few tasks need more than their own."""
    from .attachment.kind import ATTACHMENT_KIND
    from .floating_ip.kind import FLOATING_IP_KIND
    from .key_pair.kind import KEY_PAIR_KIND
    from .network.kind import NETWORK_KIND
    from .port.kind import PORT_KIND
    from .router.kind import ROUTER_KIND
    from .security_group.kind import SECURITY_GROUP_KIND
    from .server.kind import SERVER_KIND
    from .server_group.kind import SERVER_GROUP_KIND
    from .subnet.kind import SUBNET_KIND
    from .volume.kind import VOLUME_KIND

    return (
        SERVER_KIND,
        VOLUME_KIND,
        ATTACHMENT_KIND,
        SECURITY_GROUP_KIND,
        PORT_KIND,
        FLOATING_IP_KIND,
        KEY_PAIR_KIND,
        SERVER_GROUP_KIND,
        NETWORK_KIND,
        SUBNET_KIND,
        ROUTER_KIND,
    )
