"""Resolve a flavor, and tell whether a server has it."""

from __future__ import annotations

from dataclasses import asdict

from .._fields import KNOWN_AFTER_APPLY
from .._state.catalog import FLAVOR, Catalog
from .._state.describe import likely_flavor_id
from .._state.resources import Flavor
from .._state.server import Server
from .._state.wanted import FlavorMinimum, Ref
from .draft import Draft
from .server_draft import ServerDraft
from .steps import Resize


def _fits(catalog: Catalog, flavor: Flavor, minimum: FlavorMinimum) -> bool:
    if flavor.vcpus < minimum.vcpus or flavor.ram < minimum.ram or flavor.disk < minimum.disk:
        return False
    return not minimum.extra_specs or minimum.extra_specs.items() <= catalog.extra_specs(flavor).items()


def has_flavor(catalog: Catalog, server: Server, request: Ref | FlavorMinimum) -> bool:
    if isinstance(request, FlavorMinimum):
        return _fits(catalog, server.flavor, request)
    if request.by == "name":
        return request.value == server.flavor.name
    return request.value == likely_flavor_id(catalog, server) or request.value == catalog.flavor_id(server)


def resolve_flavor(
    draft: Draft, request: Ref | FlavorMinimum, argument: str, grown_from: Flavor | None = None
) -> Flavor:
    """After a problem, a stand-in that lets planning go on."""
    if isinstance(request, Ref):
        return draft.find(FLAVOR, request, argument) or Flavor(KNOWN_AFTER_APPLY, request.value)

    def preference(flavor: Flavor) -> tuple[object, ...]:
        shrinks = grown_from is not None and _shrinks(grown_from, flavor)
        return shrinks, *flavor.sizes, len(flavor.extra_specs or ()), flavor.name

    for flavor in sorted(draft.catalog.search(FLAVOR), key=preference):
        if _fits(draft.catalog, flavor, request):
            return flavor
    minimum = ", ".join(f"{name} {value}" for name, value in asdict(request).items() if value)
    draft.refuse(f"flavor_min: no flavor has at least {minimum}")
    return Flavor(KNOWN_AFTER_APPLY, KNOWN_AFTER_APPLY)


def _shrinks(old: Flavor, new: Flavor) -> bool:
    return new.disk < old.disk or new.ephemeral < old.ephemeral


def compare_flavor(draft: ServerDraft, request: Ref | FlavorMinimum) -> None:
    server = draft.server
    if has_flavor(draft.catalog, server, request):
        if server.state == "resized":
            effect = "the resize that awaits confirmation is confirmed"
            draft.differs("flavor", "(unconfirmed)", server.flavor.name, effect=effect, consent=None, is_routine=True)
            draft.becomes(state=draft.route.states[1], status="SHUTOFF" if server.powered_off else "ACTIVE")
        return
    flavor = resolve_flavor(draft, request, draft.argument("flavor"), grown_from=server.flavor)
    if server.image_id and flavor.id != KNOWN_AFTER_APPLY and _shrinks(server.flavor, flavor):
        draft.warn(f"{flavor.name} has a smaller disk than {server.flavor.name}, which most clouds refuse to resize to")
    consent = draft.consent_to_interrupt
    cost = {} if consent else {"effect": "while the server is off"}
    draft.differs("flavor", server.flavor.name, flavor.name, Resize(flavor), wanted=flavor.id, consent=consent, **cost)
    draft.becomes(flavor=flavor)
