"""Short forms of the modules' arguments."""

import base64
import hashlib

from tests.support.cloud import ident

UNKNOWN = "(known after apply)"
ABSENT_ID = "00000000-0000-4000-8000-000000000000"
MOTD = [{"file": "/etc/motd", "content": "hello"}]

# Entries of `network`
PRIVATE = {"name": "private"}
BACKEND = {"name": "backend"}
POOLED = {**PRIVATE, "floating_ip_pool": "public"}

# Servers
TINY = {"image_name": "cirros", "flavor_name": "m1.tiny"}
BARE = {**TINY, "network_mode": "none"}  # The quickest to boot.
ON_PRIVATE = {**TINY, "network": [PRIVATE]}
ELSEWHERE = {"availability_zone": "az2", "allow_replace": True}  # Replaces a server that is in az1.

# Entries of `block_device`
SCRATCH = {"source_type": "blank", "destination_type": "local"}
SWAP = {**SCRATCH, "guest_format": "swap"}


def root_from(image, size=1, **options):
    return {"source_type": "image", "name": image, "volume_size": size, "boot_index": 0, **options}


def blank(size=1, **options):
    return {"source_type": "blank", "volume_size": size, **options}


def existing(volume, **options):
    return {"source_type": "volume", "uuid": ident(volume), **options}


def public_key(seed=0):
    """An OpenSSH public key that nobody has the private key of."""
    data = b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + hashlib.sha256(str(seed).encode()).digest()
    return f"ssh-ed25519 {base64.b64encode(data).decode()}"
