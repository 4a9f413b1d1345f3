"""Print the project's servers, volumes, networks and security groups by name, as the cloud shows them."""

import json

from tests.support.cloud import Cloud
from tools.devcloud import Devcloud, default_directory

if __name__ == "__main__":
    cloud = Cloud(Devcloud(default_directory()), "other")
    servers = {server["name"]: server for server in cloud.servers()}
    volumes = {volume["name"] or volume["id"]: volume for volume in cloud.volumes()}
    networks, groups = (
        {each["name"]: each for each in cloud.neutron.get(path, project_id=cloud.project_id)[key]}
        for path, key in (("/networks", "networks"), ("/security-groups", "security_groups"))
    )
    print(json.dumps({"servers": servers, "volumes": volumes, "networks": networks, "security_groups": groups}))
