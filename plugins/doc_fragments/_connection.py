# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  cloud:
    description:
      - The name of an entry in C(clouds.yaml).
      - Without it, the cloud comes from O(auth), from E(OS_CLOUD) or the other C(OS_*) variables, or is the only
        entry in C(clouds.yaml).
    type: str
  auth:
    description:
      - The settings of the authentication plugin, such as C(auth_url), C(username), C(password) and C(project_name).
        They override those of O(cloud).
      - Passwords, tokens and credential secrets in it are kept out of results and errors.
    type: dict
  auth_type:
    description: Any authentication plugin that openstacksdk knows, such as V(v3applicationcredential).
    type: str
  region:
    description:
      - The region to work in, if not the one in the cloud's configuration.
      - Changing it moves nothing. The task just looks in the other region.
    type: str
    aliases: [region_name]
  interface:
    description: Which of the service catalog's endpoints to use, if not the one in the cloud's configuration.
    type: str
    choices: [public, internal, admin]
  validate_certs:
    description: Whether to verify the cloud's TLS certificates. They are verified unless this or the cloud's
      configuration says otherwise.
    type: bool
  ca_cert:
    description: A file of CA certificates to verify the cloud against.
    type: path
  client_cert:
    description: A client certificate, for a cloud that asks for one.
    type: path
  client_key:
    description: The private key of O(client_cert).
    type: path
  api_timeout:
    description: Seconds to wait for the answer to one HTTP request.
    type: int
requirements:
  - Python 3.9 or later
  - openstacksdk
"""
