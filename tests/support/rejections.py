"""What a replace may leave when the cloud rejects one of its writes."""

import re

from tests.support.census import differences, notes

# What a policy that forbids such deletions leaves in the project. A server keeps its ports and volumes.
UNDELETABLE = {
    r"/servers/[^/]+$": ("servers", "ports", "volumes"),
    r"/ports/[^/]+$": ("ports",),
    r"/volumes/[^/]+$": ("volumes",),
    r"/floatingips/[^/]+$": ("floating_ips",),
}


def assert_as_it_began(before, after, forbidden=()):
    """`forbidden` are requests of a kind that the cloud rejects for good. Returns whether they left anything."""
    deletions = [each.path for each in forbidden if each.method == "DELETE"]
    stuck = {
        kind for path, kinds in UNDELETABLE.items() for each in deletions if re.search(path, each) for kind in kinds
    }

    unflagged = {
        each.path.rpartition("/")[2] for each in forbidden if each.method == "PUT" and "/os-volume_att" in each.path
    }

    def is_excused(difference):
        if difference.trait == "disks":  # A cloud that stops taking delete_on_termination leaves it off.
            is_off = {each.volume for each in difference.after if each.volume in unflagged and not each.is_flagged}
            return difference.after == [
                each._replace(is_flagged=False) if each.volume in is_off else each for each in difference.before
            ]
        if difference.trait == "exists":
            return not difference.before and difference.kind in stuck
        if (deletions or len(unflagged) > 1) and difference.trait in (
            "tags",
            "metadata",
        ):  # The note stays while anything is left to do.
            is_note = set(notes(after)).__contains__
            then, now = difference.before, difference.after
            if isinstance(now, dict):
                return then == {key: value for key, value in now.items() if not is_note(key)}
            return then == [each for each in now if not is_note(each)]
        return False

    found = differences(before, after)
    wrong = [each for each in found if not is_excused(each)]
    assert not wrong, "it did not end as it began:\n" + "\n".join(map(str, wrong))
    return bool(found)
