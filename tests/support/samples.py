"""The smallest servers, and a way to tell a server's record from its other tags."""

TINY = {"image_name": "cirros", "flavor_name": "m1.tiny"}
BARE = {**TINY, "network_mode": "none"}  # The quickest to boot.
UNKNOWN = "(known after apply)"


def record_of(server):
    return sorted(tag for tag in server["tags"] if tag.startswith("sp1."))


def tags_of(server):
    return sorted(set(server["tags"]) - set(record_of(server)))


def groups_of(cloud, port):
    return sorted(cloud.security_group(group)["name"] for group in cloud.port(port)["security_groups"])


def missing_from(text, *words):
    """`assert not missing_from(message, "a", "b"), message`"""
    return [word for word in words if word not in text]
