# SPDX-License-Identifier: MIT
# `make lint` leaves a stamp for each file and tool, so it runs in parallel and repeats no work.
# `make lint T=WORD` keeps to the paths with WORD in them. A build.mk may add to:
#
#   LINT_PREREQUISITES  generated headers
#   LINT_NO_COMPILE     patterns of C files that only the kernel's build or nvcc can compile
#   LINT_NO_SPARSE      patterns of C files that sparse cannot parse

CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy
SHELLCHECK ?= shellcheck
SPARSE ?= sparse
RUFF ?= $(DEPS)/venv/bin/ruff
MYPY ?= $(DEPS)/venv/bin/mypy

LINT := $(BUILD)/lint
LINT_BACKENDS := $(filter-out portable,$(CPU_BACKENDS))
LINT_PREREQUISITES += $(CONSTANTS)
LINT_NO_COMPILE += kmod/% selftests/%.cu
LINT_NO_SPARSE += kernels/cpu/sha_instructions.c lib/profile/query/nvtx.c

ifneq ($(filter lint,$(MAKECMDGOALS)),)
LINT_TREE := $(shell find $(wildcard .ci bindings docs include kernels kmod lib packaging selftests setup.py tools) -type f \
	! -name '*.mod.c' $(if $T,-path '*$T*'))
LINT_STYLED := $(filter %.c %.h %.cu,$(LINT_TREE))
LINT_PYTHON := $(filter %.py %.pyi,$(LINT_TREE))
LINT_SCRIPTS := $(filter %.sh .ci/run packaging/completions/%,$(LINT_TREE))
-include $(shell find $(LINT) -name '*.d' 2>/dev/null)
endif

# Expanded late, since the folders that are read after this one add to the lists.
lint_compiled = $(filter-out $(LINT_NO_COMPILE),$(filter %.c %.cu,$(LINT_TREE)))
lint_sparse = $(filter-out $(LINT_NO_SPARSE) selftests/% %.cu,$(lint_compiled))
lint_per_backend = $(filter $(PER_BACKEND:%=kernels/cpu/%.c),$(LINT_TREE))
lint_stamps = $(LINT_PYTHON:%=$(LINT)/%.ruff) \
	$(patsubst %,$(LINT)/%.mypy,$(filter-out selftests/%,$(LINT_PYTHON))) \
	$(LINT_STYLED:%=$(LINT)/%.format) $(LINT_SCRIPTS:%=$(LINT)/%.shellcheck) \
	$(lint_compiled:%=$(LINT)/%.tidy) $(lint_sparse:%=$(LINT)/%.sparse) \
	$(foreach backend,$(LINT_BACKENDS),$(lint_per_backend:%=$(LINT)/%.$(backend)))

$(LINT)/%.format: % .clang-format
	$(call say,FORMAT) $(CLANG_FORMAT) --dry-run -Werror $< && touch $@

$(LINT)/%.shellcheck: %
	$(call say,SHELL) $(SHELLCHECK) -x -P SCRIPTDIR $< && touch $@

$(LINT)/%.ruff: % ruff.toml
	$(call say,RUFF) $(RUFF) check -q --no-cache $< && $(RUFF) format -q --no-cache --diff $< && touch $@

$(LINT)/%.mypy: %
	$(call say,MYPY) $(MYPY) --strict --no-error-summary --cache-dir $(LINT)/mypy-cache $< && touch $@

# Optimised, because some warnings need that. It also finds the headers for the next two.
.SECONDEXPANSION:
$(LINT)/%.warn: % | $$(LINT_PREREQUISITES)
	$(call say,WARN) $(CC) $(call flags_of,$<) $(HARDENING) -O2 -Werror -MMD -MP -MT $@ -MF $@.d \
		-S -o /dev/null $< && touch $@

$(LINT)/%.tidy: % $(LINT)/%.warn .clang-tidy
	$(call say,TIDY) $(call TIDY,)

$(LINT)/%.sparse: % $(LINT)/%.warn
	$(call say,SPARSE) $(SPARSE) $(call flags_of,$<) $(SPARSE_FLAGS) $< && touch $@

# The rules above see the kernels with portable lanes. These look at the other lanes' headers.
define lint_backend_rule
$(LINT)/%.$1: BACKEND := $1
$(LINT)/%.$1: % $(LINT)/%.warn $(wildcard kernels/lanes/*.h) .clang-tidy
	$$(call say,TIDY) $$(CC) $$(call flags_of,$$<) -Werror -fsyntax-only $$< && \
		$$(call TIDY,'--checks=-clang-analyzer-*')
endef
$(foreach backend,$(LINT_BACKENDS),$(eval $(call lint_backend_rule,$(backend))))

TIDY = $(CLANG_TIDY) --quiet $1 $< -- $(call flags_of,$<) $(TIDY_FLAGS) && touch $@

# A smaller budget for each function keeps the path analysis to seconds a file.
TIDY_FLAGS := -fno-caret-diagnostics -Wno-unknown-warning-option \
	-Xclang -analyzer-config -Xclang max-nodes=15000

# Sparse keeps no list of system headers, so what glibc's provoke is turned off by name.
SPARSE_FLAGS = -Wsparse-error -gcc-base-dir $(shell $(CC) -print-file-name=) \
	-multiarch-dir $(shell $(CC) -print-multiarch) -Wno-vla -Wno-memcpy-max-count \
	-Wno-non-pointer-null -Wno-transparent-union -Wno-unknown-attribute \
	-D'__builtin_cpu_init()=' -D'__builtin_cpu_supports(feature)=1'

.PHONY: lint lint-layers lint-kmod
lint-layers:
	@tools/scripts/layers.sh $(LINT_STYLED) $(filter %.y %.re,$(LINT_TREE)) </dev/null
lint: $$(lint_stamps) lint-layers $(if $T,,lint-kmod)
	@:
lint-kmod:
