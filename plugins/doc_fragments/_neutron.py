# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  name:
    description: The exact name that it is found by. If several have it, the task fails and lists their ids. With O(id),
      it is the new name.
    type: str
  id:
    description: Finds it by its id instead. It must exist, unless O(state=absent).
    type: str
  description:
    description: One line about it. An empty string removes it.
    type: str
  tags:
    description: All its tags, at most 45, or V([]) for none. This collection's marks, which start with C(sp1.), stay.
    type: list
    elements: str
notes:
  - An argument that is left out is not managed. A difference that cannot be edited in place is refused, and nothing is
    replaced.
  - A name means the project's own resource, or else one that is shared with the project, also for an admin. Another
    project's resource is never changed or deleted.
"""
