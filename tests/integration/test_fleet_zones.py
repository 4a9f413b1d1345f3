"""A zone that availability_zones repeats gets more of a fleet's members."""

from tests.support.samples import BARE

WEIGHTED = ["az1", "az1", "az2"]


def zones(cloud, result):
    return [cloud.server(member["instance"])["OS-EXT-AZ:availability_zone"] for member in result["members"]]


def test_a_repeated_zone_gets_more_members(fleet, cloud, name):
    made = fleet.converge(name=name, count=4, defaults=BARE, availability_zones=WEIGHTED)
    assert zones(cloud, made) == ["az1", "az1", "az2", "az1"]


def test_weights_can_be_given_to_new_members_alone(fleet, cloud, name):
    fleet(name=name, count=2, defaults=BARE, availability_zones=["az1", "az2"])
    weighted = fleet.using(name=name, count=3, availability_zones=WEIGHTED)

    assert "allow_replace" in weighted.refused(defaults=BARE)["msg"]
    grown = weighted(defaults=BARE | {"ignore_changes": ["availability_zone"]})
    assert grown.actions == ["noop", "noop", "create"]
    assert zones(cloud, grown) == ["az1", "az2", "az2"]
