"""Print the project's servers and volumes by name, as Nova and Cinder show them."""

import json

from tests.support.cloud import Cloud
from tools.devcloud import Devcloud, default_directory

if __name__ == "__main__":
    cloud = Cloud(Devcloud(default_directory()), "other")
    servers = {server["name"]: server for server in cloud.servers()}
    volumes = {volume["name"] or volume["id"]: volume for volume in cloud.volumes()}
    print(json.dumps({"servers": servers, "volumes": volumes}))
