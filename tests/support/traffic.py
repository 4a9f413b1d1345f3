"""What a call sent to the cloud."""

import re


class Traffic:
    """Each request has `service`, `method`, `path`, `status`, `microversion` and `user_agent`."""

    requests = ()

    @property
    def writes(self):
        """Logins are not writes."""
        return [request for request in self.requests if request.is_write]

    @property
    def logins(self):
        return [request for request in self.requests if request.is_login]

    def sent(self, pattern):
        """The requests in whose "service METHOD path status" the regular expression is found."""
        return [request for request in self.requests if re.search(pattern, repr(request))]
