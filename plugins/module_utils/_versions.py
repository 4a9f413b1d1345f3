"""The microversions that matter, each named after what it brings."""

from __future__ import annotations

Version = tuple[int, int]

# Nova
LAST_WITH_FLAVOR_ID = (2, 46)
LAST_WITH_PERSONALITY = (2, 56)
REBUILDS_USER_DATA = (2, 57)
OLDEST_NOVA = BOOTS_MULTIATTACH = (2, 60)
SHOWS_EXTRA_SPECS = (2, 61)
HAS_GROUP_RULES = (2, 64)
TAKES_VOLUME_TYPE = (2, 67)
SHOWS_DEVICE_TAGS = (2, 70)
HAS_LOCK_REASONS = (2, 73)
TAKES_HYPERVISOR = (2, 74)
SETS_FLAG_ON_ATTACH = (2, 79)  # The flag is delete_on_termination.
SHOWS_EVENT_DETAILS = (2, 84)
EDITS_FLAG = (2, 85)
TAKES_DOTS_IN_KEY_NAMES = (2, 92)
SHOWS_HINTS = (2, 100)

# Cinder
OLDEST_CINDER = (3, 0)
LISTS_ATTACHMENTS = (3, 27)
GROWS_ATTACHED = (3, 42)


def version_text(version: Version) -> str:
    return f"{version[0]}.{version[1]}"
