"""The key pair as a kind of the engine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import ClassVar

from ..._arguments import values
from ..._arguments.common import CONSENT, WRITING
from ..._arguments.option import Option, Options
from ..._core.builder import PlanBuilder
from ..._core.catalog import Catalog
from ..._core.job import Job, Prediction
from ..._core.named import NamedKind, Wanted, refuse_in_use
from ..._core.plan import Step, change
from ..._errors import CloudError
from ..._json import Json
from ..._versions import TAKES_DOTS_IN_KEY_NAMES, Version
from ..server.read import SERVER
from .model import KEY_PAIR, KeyPair
from .public_key import fingerprint, key_itself, public_key

_NAME = Option(
    aliases=("id",),
    required=True,
    convert=values.matching(r"[A-Za-z0-9_ @.-]{1,255}", "made of letters, digits, spaces and any of _-@."),
)
_KEPT = "servers keep the old key until they are rebuilt"


class KeyPairKind(NamedKind[KeyPair]):
    name = result_key = "key_pair"
    of = KEY_PAIR
    found_by = ("name",)
    options: ClassVar[Options] = {**WRITING, **CONSENT, "name": _NAME, "public_key": Option(convert=public_key)}

    def shown(self, goal: Wanted) -> Json:
        return {"fingerprint": goal.get("public_key") and fingerprint(goal.get("public_key"))}

    def request(self, builder: PlanBuilder, goal: Wanted) -> Json:
        if goal.get("public_key") is None:
            builder.refuse("public_key is needed to create a key pair, since no private key is ever generated")
        if _version(goal.key):
            builder.require("nova", TAKES_DOTS_IN_KEY_NAMES, "a name with a dot or an @")
        return dict(goal.arguments)

    def send_create(self, job: Job, request: Json) -> str:
        name = request["name"]
        job.cloud.nova.write("POST", self.of.path, {"keypair": request}, f"create the key pair {name}", _version(name))
        return str(name)

    def predict_create(self, run: Prediction, new_id: str, request: Json) -> None:
        name, key = request["name"], request["public_key"]
        run.resource_id = run.catalog.put(self.of, KeyPair(name, name, key, fingerprint(key))).id

    def plan_update(self, builder: PlanBuilder, goal: Wanted, resource: KeyPair) -> None:
        key = goal.get("public_key")
        if key and key_itself(key) != key_itself(resource.public_key):
            covered = {"from": resource.fingerprint, "to": key_itself(key)}
            cost = {"effect": f"the key pair is deleted and made again; {_KEPT}", "erases": False}
            replacing = change("public_key", resource.fingerprint, fingerprint(key), "replace", covered, **cost)
            builder.add(replacing, _Replace(self, self.request(builder, goal)))
            builder.follow_ups.append(self.creation(goal))

    def prepare_delete(self, builder: PlanBuilder, goal: Wanted, resource: KeyPair) -> Sequence[Step]:
        catalog = builder.catalog
        users = [
            f"the server {server}"
            for server in catalog.search(SERVER)
            if server.plain["key_pair"] == resource.name
            and (not server.user_id or catalog.user_id in (None, server.user_id))
        ]
        refuse_in_use(builder, users, "delete those first, or give them another key pair")
        builder.removes.append(("key", resource.fingerprint))  # Its id is only its name.
        return ()

    def describe(self, catalog: Catalog, goal: Wanted, resource: KeyPair) -> Json:
        return asdict(resource) | {"region": catalog.region}


def _version(name: str) -> Version | None:
    return TAKES_DOTS_IN_KEY_NAMES if {".", "@"} & set(name) else None


@dataclass(frozen=True)
class _Replace(Step):
    """Give a key pair another key, once Nova has shown that it would take that."""

    kind: KeyPairKind
    request: Json

    def apply(self, job: Job) -> None:
        try:  # Nova checks the policy, the quota and the key before it finds that the name is taken.
            self.kind.send_create(job, self.request)
        except CloudError as error:
            if error.status != 409:
                raise
            self.kind.send_delete(job, self.request["name"])
            self.kind.send_create(job, self.request)

    def predict(self, run: Prediction) -> None:
        self.kind.predict_create(run, "", self.request)


KEY_PAIR_KIND = KeyPairKind()
