# Each target installs what it needs and is missing, and says so.

.PHONY: run test lint bench chaos

run:
	@scripts/install servers
	cargo run --bin pombo -- dev --demo

test:
	@scripts/install servers test-tools
	cargo test --workspace --locked $(ARGS)

lint:
	@scripts/install linters
	scripts/lint

bench chaos:
	@scripts/install servers
	cargo build --workspace --locked --release
	target/release/pombo-bench $@ $(ARGS)
