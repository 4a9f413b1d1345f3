"""Name a write so that it can be found again in another run of the same task."""

import dataclasses
import itertools
import re

ID = r"(req-)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
NOTE = r"sp1\.n\d\d"  # How the tags begin in which a replace notes what it must not forget.
SERVICES = ("nova", "neutron", "cinder")


def shape(path):
    """A regex for this path in any run. The tags of a note have one shape, and all other tags another."""
    path, has_tag, tag = path.partition("?")[0].partition("/tags/")
    ending = has_tag and (f"/tags/{NOTE}[^/]*" if re.match(NOTE, tag) else f"/tags/(?!{NOTE})[^/]+")
    return rf"^{re.sub(ID, '[^/]+', path)}{ending}(\?|$)"


@dataclasses.dataclass(frozen=True)
class Write:
    """The write that follows `skip` others with this method and path, both of which are regexes."""

    method: str = ".*"
    path: str = ""
    skip: int = 0

    def __str__(self):
        path = self.path.replace(f"(?!{NOTE})", "").replace(f"{NOTE}[^/]*", "NOTE").replace("[^/]+", "*")
        return "{} {} #{}".format(self.method, path.lstrip("^").removesuffix(r"(\?|$)"), self.skip + 1)

    @property
    def is_one_tag(self):
        return "/tags/" in self.path

    @property
    def may_not_come(self):
        """How many tags a run writes depends on its ids and digests."""
        return self.is_one_tag and self.skip > 0

    def is_like(self, method, path):
        return bool(re.fullmatch(self.method, method) and re.search(self.path, path))

    def among(self, requests):
        """All that are like it."""
        return [each for each in requests if each.is_write and self.is_like(each.method, each.path)]


def writes_of(sent, start=0):
    """From the one at index `start`. Of tag requests in a row, only the first, the middle one and the last."""
    kinds = [Write(each.method, shape(each.path)) for each in sent]
    writes = [dataclasses.replace(kind, skip=kinds[:index].count(kind)) for index, kind in enumerate(kinds)]
    chosen = []
    for _kind, alike in itertools.groupby(writes[start:], lambda each: (each.method, each.path)):
        row = list(alike)
        chosen += dict.fromkeys([row[0], row[len(row) // 2], row[-1]]) if row[0].is_one_tag else row
    return chosen
