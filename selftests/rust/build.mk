# SPDX-License-Identifier: MIT

CHECK_PREREQUISITES += $(EMBED_LIBRARY)
# A GPU machine need have no compiler.
NO_GPU_TESTS += selftests/rust/%

.PHONY: check-rust
check-rust:
	@$(MAKE) check T=selftests/rust/
