SHELL := bash
.NOTPARALLEL:
.PHONY: serve build test bench site cli lint test-rust test-browser clean

PORT ?= 8080
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml | head -n 1)

export TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/klogscope
export WASM_BINDGEN_VERSION := $(shell sed -n '/^name = "wasm-bindgen"$$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
export PATH := $(TOOLS)/rust/bin:$(TOOLS)/trunk/bin:$(TOOLS)/wasm-bindgen-$(WASM_BINDGEN_VERSION)/bin:$(PATH)
export CARGO_TARGET_DIR := $(CURDIR)/target

WASM := --target wasm32-unknown-unknown
# Not every wasm runtime has SIMD, so it is set for the browser's builds alone, in a folder of
# their own. wasm-bindgen reads the kept section. Erased components shorten Leptos's build.
FOR_BROWSERS := CARGO_TARGET_DIR=$(CURDIR)/target/web \
	RUSTFLAGS="-C target-feature=+simd128 -C link-arg=--keep-section=target_features --cfg erase_components"
SITE_TOOLS := rust trunk wasm-bindgen
CLIPPY := cargo clippy --locked --quiet

serve: site
	node scripts/serve.mjs $(PORT)

build: site cli
	rm -rf release && mkdir release
	cp target/release/klogscope release/
	tar -czf release/klogscope-site-$(VERSION).tar.gz -C dist .

test:
	@scripts/setup.sh $(SITE_TOOLS) linters npm browser
	$(MAKE) lint test-rust test-browser

bench: site cli
	@scripts/setup.sh npm browser
	node benches/load.mjs

site:
	@scripts/setup.sh $(SITE_TOOLS)
	env -u NO_COLOR $(FOR_BROWSERS) trunk build --release

cli:
	cargo build --locked --release

# Each feature is also checked alone, where code that only another feature uses shows as dead.
lint:
	@scripts/setup.sh rust linters npm
	cargo fmt --check
	$(CLIPPY) --all-features --all-targets -- -D warnings
	$(CLIPPY) --no-default-features --all-targets -- -D warnings
	$(CLIPPY) --all-targets -- -D warnings
	$(FOR_BROWSERS) $(CLIPPY) $(WASM) --no-default-features --features web -- -D warnings
	npx tsc

test-rust:
	cargo test --locked --all-features

test-browser: site
	@scripts/setup.sh npm browser
	npx playwright test

clean:
	rm -rf dist release target test-results
