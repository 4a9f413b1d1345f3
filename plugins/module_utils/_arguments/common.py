"""The options that every module takes, and those of every module that writes."""

from __future__ import annotations

from . import values
from .option import Option

NAME = Option(convert=values.label)
ID = Option(convert=values.uuid)
REFERENCE = Option(convert=values.reference)
REFERENCES = Option("list", "str", convert=values.reference)
PREVIOUS_NAMES = Option("list", "str", convert=values.label)
FLAG = Option("bool")
SIZE = Option("int", convert=values.size)
METADATA = Option("dict", convert=values.metadata)
DESCRIPTION = Option(verbatim=True, convert=values.description)
DEVICE_TAG = Option(convert=values.device_tag)

CONNECTION = {
    "cloud": Option(),
    "auth": Option("dict", convert=values.free_form),
    "auth_type": Option(),
    "region": Option(aliases=("region_name",)),
    "interface": Option(choices=("public", "internal", "admin")),
    "validate_certs": FLAG,
    "ca_cert": Option("path"),
    "client_cert": Option("path"),
    "client_key": Option("path"),
    "api_timeout": Option("int", convert=values.between(1)),
}

ALLOW_STOPPING = "allow_stopping_for_update"
ALLOW_REBUILD = "allow_rebuild"
ALLOW_REPLACE = "allow_replace"
CONSENTS = (ALLOW_STOPPING, ALLOW_REBUILD, ALLOW_REPLACE)  # Each includes those before it.

DEFAULT_TIMEOUT = 1800

WRITING = {
    **CONNECTION,
    "state": Option(choices=("present", "absent"), default="present"),
    "timeout": Option("int", default=DEFAULT_TIMEOUT, convert=values.between(1)),
    "wait": Option("bool", default=True),
    "expect_plan": Option("list", "str", when_blank=[], at_most=1_000_000),
}

CONSENT = {name: Option("bool", default=False) for name in CONSENTS}
