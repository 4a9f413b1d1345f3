"""Write the playbook that takes over existing servers, volumes and attachments."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from ..module_utils._arguments.option import Arguments
from ..module_utils._arguments.values import is_uuid
from ..module_utils._json import Json, without_unset

_WIDTH = 118
_TEMPLATE = re.compile(r"\{[{%#]|^#jinja2:")
_HEADING = (
    "Run this with --check --diff first. It should find every server as it is: "
    "one that it would create means that it is looking at another cloud or project."
)


@dataclass(frozen=True)
class Takeover:
    """The arguments of the tasks that take over existing resources, and notes on what was left out."""

    servers: Mapping[str, Arguments]  # By id.
    volumes: Sequence[Arguments]
    attachments: Sequence[Arguments]
    notes: Sequence[str]


def takeover_of_instances(instances: Sequence[Json]) -> Takeover:
    """Convert what os_instance_v2_info returns.

    Broken servers and those with a pending resize are left out: a task would fail on them, or confirm the resize.
    """
    broken = [each for each in instances if each["status"] in ("ERROR", "UNKNOWN", "VERIFY_RESIZE")]
    healthy = [each for each in instances if each not in broken]
    return Takeover(
        {each["id"]: each["arguments"] for each in healthy},
        [],
        [attachment for each in healthy for attachment in each["attachments"]],
        [f"The server {each['id']} was left out, because its status is {each['status']}." for each in broken],
    )


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)  # Ansible's style indents a list under its key.

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        tag = "!unsafe" if _TEMPLATE.search(text) else "tag:yaml.org,2002:str"
        return self.represent_scalar(tag, text, style=None if text.isprintable() else '"')


_Dumper.add_representer(str, _Dumper.represent_text)


def _dumped(item: Json) -> str:
    return yaml.dump([item], Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**16)


def _comment(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    lines = textwrap.wrap(printable, _WIDTH, break_long_words=False, break_on_hyphens=False)
    return "".join(f"# {line}\n" for line in lines)


def _tasks(takeover: Takeover) -> Iterator[tuple[str, str, Arguments]]:
    for volume in takeover.volumes:
        yield f"Volume {volume.get('name', volume['id'])}", "os_volume_v3", volume
    for server in takeover.servers.values():
        yield "Server " + " ".join(server[key] for key in ("name", "id") if key in server), "os_instance_v2", server
    volume_names = {volume["id"]: volume.get("name") for volume in takeover.volumes}
    for attachment in takeover.attachments:
        server_id, volume_id = attachment["instance_id"], attachment["volume_id"]
        server = takeover.servers.get(server_id, {"id": server_id})
        title = f"Attach {volume_names.get(volume_id) or volume_id} to {server.get('name', server_id)}"
        if "id" not in server and not is_uuid(server["name"]):  # The name outlives a replace, and the id does not.
            attachment = {"instance": server["name"]} | _without(attachment, "instance_id")
        yield title, "os_volume_attach_v2", attachment


def _without(arguments: Arguments, *names: str) -> Arguments:
    return {name: value for name, value in arguments.items() if name not in names}


def playbook_text(takeover: Takeover, cloud: str | None) -> str:
    tasks = list(_tasks(takeover))
    regions = {arguments.get("region") for title, module, arguments in tasks}
    defaults = without_unset({"cloud": cloud, "region": regions.pop() if len(regions) == 1 else None})
    play: Json = {"name": "Manage the servers", "hosts": "localhost", "gather_facts": False}
    if defaults:
        play["module_defaults"] = {"group/stackplan.compute.openstack": defaults}
    entries = [
        _dumped({"name": title, f"stackplan.compute.{module}": _without(arguments, *defaults)})
        for title, module, arguments in tasks
    ]
    body = "  tasks:\n" + textwrap.indent("\n".join(entries), "    ") if entries else "  tasks: []\n"
    return "---\n" + "#\n".join(map(_comment, [_HEADING, *takeover.notes])) + "\n" + _dumped(play) + body
