"""Make devcloud misbehave, or behave like another cloud. tests/devcloud/README.md has the details."""

from tests.support.writes import SERVICES


class Faults:
    """Calls add up, and each one restarts the counts of the rules. The `cloud` fixtures meet no fault."""

    def __init__(self, devcloud):
        self._devcloud = devcloud
        self._settings = {}

    def rule(self, service, method=".*", path="", **rule):
        """`faults.rule("nova", "POST", "/servers$", status=504, when="after")`"""
        rule.update(service=service, method=method, path=path)
        self._set(rules=[*self._settings.get("rules", []), rule])

    def at(self, write, **rule):
        """`faults.at(Write("POST", "/servers$"), status=403)`"""
        for service in SERVICES:
            self.rule(service, write.method, write.path, skip=write.skip, **rule)

    def latency(self, seconds):
        self._set(latency=seconds)

    def max_microversion(self, **versions):
        """`faults.max_microversion(nova="2.60")`"""
        self._set(max_microversion={**self._settings.get("max_microversion", {}), **versions})

    def soft_delete(self, seconds=3600):
        self.nova(reclaim_instance_interval=seconds)

    def stay_shelved(self):
        self.nova(shelved_offload_time=-1)

    def auto_confirm(self, when="soon"):
        """Confirm resizes "soon" (in about a second), "at_once", or in a "race" just ahead of the client."""
        if when == "soon":
            self.nova(resize_confirm_window=1)
        else:
            self._set(confirm_resize_before={"at_once": "GET|POST", "race": "POST"}[when])

    def nova(self, **options):
        """Override any option of nova.conf."""
        options = {**self._settings.get("nova", {}), **options}
        self._devcloud.switch("nova", options)
        self._set(nova=options)

    def clear(self):
        if "nova" in self._settings:
            self._devcloud.switch("nova", {})
        self._settings = {}
        self._set()

    def _set(self, **settings):
        self._settings.update(settings)
        self._devcloud.set_faults(self._settings)
