"""The requests that turn one set of tags into another, in an order that is safe to interrupt at any point.

Nova has no compare-and-swap, so writing the whole list would lose a tag that someone has just added.
"""

from __future__ import annotations

from collections.abc import Iterable, Set
from typing import Literal, NamedTuple

from ..rules import MAX_TAGS
from .format import current_codes, idle_tags, is_assumed_tag, is_pending_tag, is_rebuild_tag, is_record_tag, padding_tag


class TagRequest(NamedTuple):
    verb: Literal["add", "remove", "replace all"]
    tag: str = ""


REPLACE_ALL = TagRequest("replace all")  # Only for a server that is full, since nobody can add a tag to that.


def tag_requests(present: Set[str], wanted: Set[str]) -> list[TagRequest]:
    """Return the requests that turn `present` into `wanted`, in a safe order and within Nova's limit of tags."""
    if not all(map(_fits_in_path, present ^ wanted)):
        padding = [tag for tag in map(padding_tag, range(MAX_TAGS)) if tag not in present]
        return [*_adding(padding[: max(MAX_TAGS - len(present), 0)]), REPLACE_ALL]

    tags, waiting = set(present), _in_safe_order(present, wanted)
    requests: list[TagRequest] = []
    while waiting:
        request = waiting[0]
        if request.verb == "add" and len(tags) >= MAX_TAGS:
            request = next((each for each in waiting if _can_go_early(each, wanted - tags)), REPLACE_ALL)
            if request == REPLACE_ALL:
                return [*requests, request]
        waiting.remove(request)
        requests.append(request)
        tags ^= {request.tag}
    return requests


def _in_safe_order(present: Set[str], wanted: Set[str]) -> list[TagRequest]:
    idle = idle_tags(present) - wanted
    old, new = set(present - wanted - idle), set(wanted - present)
    if any(map(is_pending_tag, old | new)):  # A mark must never vouch for half of them.
        old.update(filter(is_rebuild_tag, present))
        new.update(filter(is_rebuild_tag, wanted))
    return [
        *_removing(idle),
        # Optional entries go before assumed ones, while the next run still has a reason to write.
        *_adding(sorted(sorted(filter(current_codes, new)), key=is_assumed_tag)),
        *_adding(sorted(filter(_is_plain_mark, new))),
        # Before any is added, because most clouds take a new spelling for the same tag.
        *_removing(tag for tag in old if not is_record_tag(tag)),
        *_removing(filter(current_codes, old)),
        *_removing(filter(_is_plain_mark, old)),
        *_removing(filter(is_rebuild_tag, old)),
        *_removing(filter(is_pending_tag, old)),
        *_adding(sorted(tag for tag in new if not is_record_tag(tag))),
        *_adding(sorted(filter(is_pending_tag, new))),
        *_adding(filter(is_rebuild_tag, new)),
    ]


def _can_go_early(request: TagRequest, missing: Set[str]) -> bool:
    """Return whether a request removes a user's tag, or one whose subjects already have their new version."""
    codes = current_codes(request.tag)
    is_outdated = bool(codes) and not any(codes & current_codes(tag) for tag in missing)
    return request.verb == "remove" and (is_outdated or not is_record_tag(request.tag))


def _is_plain_mark(tag: str) -> bool:
    return is_record_tag(tag) and not (current_codes(tag) or is_pending_tag(tag) or is_rebuild_tag(tag))


def _fits_in_path(tag: str) -> bool:
    """Return whether a tag can be part of a URL's path.

    HTTP clients resolve dots, and Nova reads a path as Latin-1 and drops a final line break.
    """
    return tag not in (".", "..") and tag.isascii() and tag.isprintable()


def _adding(tags: Iterable[str]) -> list[TagRequest]:
    return [TagRequest("add", tag) for tag in tags]


def _removing(tags: Iterable[str]) -> list[TagRequest]:
    return [TagRequest("remove", tag) for tag in sorted(tags)]
