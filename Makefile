# Each target installs what it needs and is missing, and says so.

.PHONY: run test lint bench chaos package check-install

VERIFIERS = crates/pombo/tests/verifiers

run:
	@scripts/install servers
	cargo run --bin pombo -- dev --demo

test:
	@scripts/install servers test-tools
	@$(MAKE) -s $(VERIFIERS)/node_modules
	cargo test --workspace --locked $(ARGS)

lint:
	@scripts/install linters
	@$(MAKE) -s $(VERIFIERS)/node_modules
	scripts/lint

bench chaos:
	@scripts/install servers
	cargo build --workspace --locked --release
	target/release/pombo-bench $@ $(ARGS)

package:
	@scripts/install
	scripts/package $(PROFILE)

check-install:
	@scripts/install servers
	scripts/check-install $(PROFILE)

$(VERIFIERS)/node_modules: $(VERIFIERS)/package-lock.json
	echo "Installing the providers' signature verifiers into $@"
	cd $(VERIFIERS) && npm ci --no-audit --no-fund
