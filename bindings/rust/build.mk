# SPDX-License-Identifier: MIT
# Linting the crate, and its raw declarations. Its tests are in selftests/rust.

export CARGO ?= cargo
BINDGEN ?= bindgen
RUST := bindings/rust

# Here the crate links the library that make has built, instead of building its own.
CARGO_IN_TREE = cd $(RUST) && MAKEFLAGS= ACCEL_BUILD=$(abspath $(B)) \
	ACCEL_EMBED_LIBRARY=$(abspath $(EMBED_LIBRARY)) CARGO_TARGET_DIR=$(abspath $(B))/rust $(CARGO)

RUST_DECLARATIONS := $(GEN)/sys.rs

# The rustfmt beside bindgen, so that the output does not depend on which toolchain is first.
$(RUST_DECLARATIONS): $(RUST)/sys.h $(wildcard include/accel/*.h) $(RUST)/build.mk
	$(call say,BINDGEN) bindgen=$$(command -v $(BINDGEN)) && { \
		echo '// SPDX-License-Identifier: MIT'; \
		echo '// Written by `make rust-declarations` from the C headers.'; \
		RUSTFMT=$${bindgen%/*}/rustfmt $$bindgen --size_t-is-usize --no-prepend-enum-name \
			--no-doc-comments --no-layout-tests --with-derive-default --no-derive-debug \
			--allowlist-function 'accel_.*' --allowlist-type 'accel_.*' \
			--allowlist-var 'ACCEL_.*' $< -- -Iinclude; } >$@

.PHONY: rust-declarations lint-rust bench-rust

rust-declarations: $(RUST_DECLARATIONS)
	cp $< $(RUST)/src/sys.rs

# Clippy links nothing, so an empty archive serves as the library.
$(GEN)/empty.a:
	$(call say,AR) $(AR) rc $@

lint-rust: EMBED_LIBRARY := $(GEN)/empty.a
lint-rust: $(RUST_DECLARATIONS) $(GEN)/empty.a
	@diff -u $(RUST)/src/sys.rs $< || \
		{ echo 'The headers have changed: run make rust-declarations' >&2; exit 1; }
	@$(CARGO_IN_TREE) fmt --check
	@$(CARGO_IN_TREE) clippy --quiet --offline --all-targets -- -D warnings
	@export RUSTDOCFLAGS='-D warnings'; $(CARGO_IN_TREE) doc --quiet --offline --no-deps

lint: $(if $T,$(if $(findstring $T,$(RUST)/)$(findstring $(RUST),$T),lint-rust),lint-rust)

bench-rust: $(EMBED_LIBRARY) $(B)/bin/accel
	@$(CARGO_IN_TREE) bench --quiet --offline --bench against_c -- $(THREADS)
