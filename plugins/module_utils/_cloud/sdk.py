"""openstacksdk's configuration and authentication. Nothing else imports it."""

from __future__ import annotations

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ansible.module_utils.basic import missing_required_lib

from .._arguments.option import Arguments
from .._errors import CloudError, TaskError

try:
    import yaml
    from keystoneauth1 import exceptions as auth_errors
    from keystoneauth1 import loading
    from openstack import exceptions as sdk_errors
    from openstack.config import loader
except ImportError:
    HAS_SDK = False
else:
    HAS_SDK = True

if TYPE_CHECKING:
    from openstack.config.cloud_region import CloudRegion

__all__ = ["HAS_SDK", "auth_errors", "load_region", "preload"]

_SDK_NAMES = {
    "auth": "auth",
    "auth_type": "auth_type",
    "region": "region_name",
    "interface": "interface",
    "validate_certs": "verify",
    "ca_cert": "cacert",
    "client_cert": "cert",
    "client_key": "key",
    "api_timeout": "api_timeout",
}


def preload() -> None:
    """Scan for auth plugins once, before the controller forks a worker for each task."""
    if HAS_SDK:
        loading.get_plugin_loader("password")


def load_region(arguments: Arguments) -> CloudRegion:
    """Return the connection settings from the arguments, clouds.yaml and the environment."""
    if not HAS_SDK:
        raise TaskError(f"{missing_required_lib('openstacksdk')} Install it with: python3 -m pip install openstacksdk")
    logging.getLogger("keystoneauth").addHandler(logging.NullHandler())  # Its warnings would go to stderr.
    overrides: dict[str, Any] = {theirs: arguments[ours] for ours, theirs in _SDK_NAMES.items() if ours in arguments}
    if "validate_certs" in arguments:
        overrides["insecure"] = not arguments["validate_certs"]
    _check_syntax([os.environ.get("OS_CLIENT_CONFIG_FILE", ""), *_files("clouds")])
    _check_syntax([os.environ.get("OS_CLIENT_SECURE_FILE", ""), *_files("secure")])
    try:
        config = loader.OpenStackConfig(
            config_files=_files("clouds"),
            secure_files=_files("secure"),
            vendor_files=_files("clouds-public"),
            app_name="stackplan.compute",
        )
        return config.get_one(arguments.get("cloud") or _implied_cloud(config, arguments), **overrides)
    except (sdk_errors.SDKException, auth_errors.ClientException, TypeError) as error:
        raise CloudError(
            f"The cloud's configuration cannot be used: {str(error).rstrip('.')}. "
            "Name a cloud of your clouds.yaml in cloud, give auth, or set the OS_* variables."
        ) from None


def _files(stem: str) -> list[str]:
    """Return the paths at which to look for a configuration file.

    The SDK's own list starts with the directory that was current when it was imported.
    """
    directories = [str(Path.cwd()), *loader.CONFIG_SEARCH_PATH[1:]]
    return [str(Path(each, stem + suffix)) for each in directories for suffix in (".yaml", ".yml", ".json")]


def _check_syntax(candidates: list[str]) -> None:
    """Fail if the first readable file is not valid YAML.

    The SDK would log the broken line, with any password in it, and go on to a file that may name another cloud.
    """
    path = next((each for each in candidates if os.access(each, os.R_OK)), None)
    try:
        if path and not path.endswith(".json"):
            yaml.safe_load(Path(path).read_bytes())
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise TaskError(f"{path}{f', line {mark.line + 1},' if mark else ''} is not valid YAML.") from None


def _implied_cloud(config: loader.OpenStackConfig, arguments: Arguments) -> str | None:
    """Return the only configured cloud if a stray OS_* variable would make the SDK prefer an empty one, or None."""
    clouds = dict(config.cloud_config["clouds"])
    from_environment = clouds.pop(config.envvar_key, {})
    is_complete = from_environment.keys() & {"auth_url", "endpoint"} or "auth_url" in arguments.get("auth", {})
    if config.default_cloud == config.envvar_key and not is_complete and len(clouds) == 1:
        return str(next(iter(clouds)))
    return None
