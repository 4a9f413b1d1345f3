# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: ref
short_description: Stand for a value of another resource of the same deployment
version_added: 0.3.0
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - Returns a text that M(stackplan.compute.os_deployment) replaces with an attribute of its result, once that resource
    exists. It may stand alone, or anywhere in a value, user data included.
  - The value is not known while Ansible fills in templates, so no other filter can work on it. A task refuses a ref
    that another filter has changed, and every other module of this collection refuses any ref.
options:
  _input:
    description: C(LIST.NAME.ATTRIBUTE). The name may hold dots, and the attribute may go on, as in C(network.0.mac).
    type: str
    required: true
"""

EXAMPLES = r"""
url: "https://{{ 'floating_ips.shop-www.address' | stackplan.compute.ref }}/"
"""

RETURN = r"""
_value:
  description: The text that stands for the value.
  type: str
"""

from typing import Callable

from ansible.errors import AnsibleFilterError

from ..module_utils._arguments.refs import ref_token


def ref(path: object) -> str:
    text = str(path).strip()
    if text.count(".") < 2:
        raise AnsibleFilterError(f"A ref has the form LIST.NAME.ATTRIBUTE, unlike {text!r}.")
    return ref_token(text)


class FilterModule:
    def filters(self) -> dict[str, Callable[[object], str]]:
        return {"ref": ref}
