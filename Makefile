# Every target installs what it needs, from tools/requirements, into ~/.cache/stackplan-compute.
# DEVCLOUD_DIR chooses the test cloud, and DEVCLOUD_PORT its first port when it is new.

ENV ?= dev
WORKERS ?= 2
IN := python3 tools/env.py
DEVCLOUD := $(IN) run python tests/devcloud/devcloud

.PHONY: help demo up down test lint format types sanity ansible-lint unit molecule integration awx pytest run bench bench-roles dist lock
.PHONY: without-cloud with-one-cloud awx-unit awx-integration

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

demo: up ## On devcloud, make a server, then take a deployment from its plan to its teardown
	@$(IN) run python -m tools.demo

up: ## Start devcloud, a real OpenStack control plane on 127.0.0.1
	@$(DEVCLOUD) up $(if $(DEVCLOUD_PORT),--base-port $(DEVCLOUD_PORT))

down: ## Stop devcloud, and any that an interrupted test run left beside it
	@python3 tests/devcloud/devcloud down
	@for worker in "$${DEVCLOUD_DIR:-$$HOME/.cache/devcloud}"/workers/*; do \
		[ ! -d "$$worker" ] || python3 tests/devcloud/devcloud down --dir "$$worker"; done

test: ## Everything that CI checks
	$(MAKE) -j2 --output-sync=recurse without-cloud with-one-cloud
	$(MAKE) integration ARGS='-m "not slow"'
	$(MAKE) soak-quick

# Each of these two keeps one core busy.
without-cloud:
	PROPERTY_EXAMPLES=50 $(MAKE) -j1 lint types unit sanity ansible-lint dist awx-unit

with-one-cloud:
	$(MAKE) -j1 molecule awx-integration

lint: ## ruff, and no address in a lock file
	$(IN) dev ruff check .
	$(IN) dev ruff format --check .
	@! grep -n '://' tools/requirements/*.txt tests/devcloud/requirements.txt

format: ## Let ruff mend what it can (ARGS: paths)
	$(IN) dev ruff check --fix-only -q $(or $(ARGS),.)
	$(IN) dev ruff format -q $(or $(ARGS),.)

types: ## mypy --strict
	$(IN) dev mypy -p tools -p benchmarks
	$(IN) dev sh -c 'cd "$$ANSIBLE_COLLECTIONS_PATH" && \
		mypy --config-file "$(CURDIR)/pyproject.toml" -p ansible_collections.stackplan.compute.plugins'

sanity: ## ansible-test sanity (ENV=awx for ansible-core 2.15)
	$(IN) $(ENV) python -m tools.sanity $(ARGS)

ansible-lint: ## ansible-lint on its production profile
	$(IN) dev ansible-lint --offline --profile production $(ARGS)

unit: ## The tests that need no cloud
	$(IN) dev pytest tests/unit $(ARGS)

molecule: up ## Each role's Molecule scenario on devcloud (ARGS='-s cluster' for one)
	MOLECULE_GLOB='tests/molecule/*/molecule.yml' DEVCLOUD_CLOUDS_YAML="$${DEVCLOUD_DIR:-$$HOME/.cache/devcloud}/clouds.yaml" \
		$(IN) dev molecule --base-config tests/molecule/common/base.yml test $(or $(ARGS),--all)

integration: up ## The tests on devcloud, with a cloud for each of WORKERS processes
	$(IN) dev pytest tests/integration -n $(WORKERS) --dist worksteal $(ARGS)

awx: awx-unit awx-integration ## Unit tests and those marked awx_default, on Python 3.9 with ansible-core 2.15

awx-unit:
	PROPERTY_EXAMPLES=10 $(IN) awx pytest tests/unit $(ARGS)

awx-integration: up
	$(IN) awx pytest tests/integration -m awx_default $(ARGS)

pytest: ## make pytest ARGS='tests/integration/test_devcloud.py -k shelv' [ENV=awx]
	@$(IN) $(ENV) pytest $(ARGS)

run: ## Any command in an environment: make run ARGS='ansible-doc -l stackplan.compute' [ENV=awx]
	@$(IN) $(ENV) $(ARGS)

bench: up ## Time whole commands beside openstack.cloud and OpenTofu (ARGS=--help)
	@$(IN) run python -m benchmarks $(ARGS)
	@$(if $(ARGS),:,$(MAKE) -s bench-roles)

bench-roles: up ## The end of make bench alone: each role beside its bare tasks (ARGS: roles)
	@$(IN) run python -m benchmarks.roles $(ARGS)

dist: ## Build dist/*.tar.gz and check it with galaxy-importer and ansible-builder
	$(IN) galaxy python -m tools.dist

lock: ## Pin tools/requirements/*.in (ARGS=--upgrade for newer releases)
	@for pair in $(patsubst %,%:$(file <.python-version),run dev galaxy peer) awx:3.9; do \
		$(IN) run uv pip compile -q --universal --no-header --no-annotate --python-version $${pair#*:} $(ARGS) \
			tools/requirements/$${pair%:*}.in -o tools/requirements/$${pair%:*}.txt || exit; done

.PHONY: docs
docs: ## Write docs/reference from the plugins' and roles' own documentation
	$(IN) dev python -m tools.reference

.PHONY: soak soak-quick

soak: up ## Kills, faults, races, older clouds and random walks on devcloud, ending with their counts
	$(IN) dev pytest tests/soak -n $(WORKERS) --dist worksteal $(ARGS)

soak-quick: up ## The slice of the soak that `make test` runs
	$(IN) dev pytest tests/soak -m quick -n $(WORKERS) --dist worksteal $(ARGS)
