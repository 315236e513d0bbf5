# Each target installs what it needs and is missing, and says so.

.PHONY: run test test-deploy fuzz record-upgrade lint bench bench-support chaos package check-install

VERIFIERS = crates/pombo/tests/verifiers
PEERS = crates/pombo/tests/peers
SVIX = crates/pombo/tests/svix
FUZZ = crates/pombo/tests/fuzz
NODE_MODULES = $(addsuffix /node_modules,$(VERIFIERS) $(PEERS) $(SVIX) crates/pombo/tests/browser crates/pombo/tests/client)

run:
	@scripts/install servers
	cargo run --bin pombo -- dev --demo

test:
	@scripts/install servers minio mailpit test-tools
	@$(MAKE) -s $(NODE_MODULES) $(VERIFIERS)/venv $(PEERS)/venv $(SVIX)/1/venv $(SVIX)/2/venv
	cargo test --workspace --locked $(ARGS)

# The tests of the compose file, the chart and the unit, whose tools not everyone has.
test-deploy:
	@scripts/install servers minio test-tools deploy-tools
	PATH="$$PATH:$(CURDIR)/target/deploy-tools/bin" cargo test --workspace --locked --test it -- --ignored deploy:: $(ARGS)

# Runs Schemathesis against the OpenAPI document. ARGS are its own options.
fuzz:
	@scripts/install servers
	@$(MAKE) -s $(FUZZ)/venv
	SCHEMATHESIS_OPTIONS="$(ARGS)" cargo test --workspace --locked --test it -- --ignored --nocapture manage::fuzz

# Records what the upgrade test starts from. RELEASED is the path of a binary of release 0.1.0.
record-upgrade:
	@scripts/install servers
	RELEASED="$(abspath $(RELEASED))" cargo test --workspace --locked --test it -- --ignored upgrade::record

lint:
	@scripts/install linters
	@$(MAKE) -s $(NODE_MODULES)
	scripts/lint

bench bench-support chaos:
	@scripts/install servers minio $(if $(filter chaos,$@),chaos-tools)
	cargo build --workspace --locked --release
	target/release/pombo-bench $(@:bench-%=%) $(ARGS)

package:
	@scripts/install
	scripts/package $(PROFILE)

check-install:
	@scripts/install servers
	scripts/check-install $(PROFILE)

%/node_modules: %/package-lock.json
	echo "Installing the tests' npm packages into $@"
	cd $* && npm ci --no-audit --no-fund

%/venv: %/requirements.txt
	echo "Installing the tests' Python libraries into $@"
	python3 -m venv --clear $@ && $@/bin/pip install --quiet --disable-pip-version-check -r $< || { rm -rf $@; false; }
