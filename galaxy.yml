namespace: stackplan
name: compute
version: 0.3.0
readme: README.md
authors:
  - The stackplan.compute maintainers
description: OpenStack servers, volumes and networks with a real plan, no state file and no surprise rebuilds
# Galaxy's checks require an address. This one is reserved for examples: replace it before publishing.
repository: https://git.example.org/stackplan/compute
license:
  - GPL-3.0-or-later
tags:
  - cloud
  - openstack
build_ignore:
  - ".*"
  - "*/.*"
  - "*.tar.gz"
  - .python-version
  - Makefile
  - benchmarks
  - dist
  - pyproject.toml
  - tests
  - tools
