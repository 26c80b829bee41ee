# SPDX-License-Identifier: MIT
# The module's tests, which run in QEMU guests and nowhere else.

KERNELS_DIR := $(DEPS)/guests
GUEST_KERNELS := 6.1-amd64 6.12-amd64 6.1-arm64 6.12-arm64
GUEST_BUILD := $(B)/selftests/kmod
TEST_DRIVER_SOURCES := $(wildcard selftests/kmod/driver/*.[ch] selftests/kmod/driver/probes/*.c)

guest_programs = $(patsubst %,$(GUEST_BUILD)/%$2,$1)
I386_PROGRAMS := buffers counters arguments
ARM64_PROGRAMS := $(I386_PROGRAMS) limits lifetimes dma hardware
AMD64_PROGRAMS := $(filter-out hardware,$(ARM64_PROGRAMS)) netlink sources library reload
ON_AMD64 := $(call guest_programs,$(AMD64_PROGRAMS)) $(call guest_programs,$(I386_PROGRAMS),.i386) \
	selftests/kmod/programs/tools.sh selftests/kmod/example_test.sh
ON_ARM64 := $(call guest_programs,$(ARM64_PROGRAMS),.arm64)
SCRIPT_PREREQUISITES := $(B)/bin/accel $(B)/bin/accelstat $(B)/examples/pass_buffer $(if $(NVCC),$(STAND_IN))

# $(call guest,KERNEL,OPTION,PROGRAMS) makes a TAP program that boots KERNEL and runs PROGRAMS.
# Without the kernel it only reports a skip, and nothing need be built.
define guest
$(GUEST_BUILD)/guest-$1$2: FORCE \
	$(if $(filter debug-% backports-%,$1)$(wildcard $(KERNELS_DIR)/$1/vmlinuz),$(B)/kmod/$1/kaccel.ko $3 \
		$(if $(filter %.sh,$3),$(SCRIPT_PREREQUISITES)))
	@mkdir -p $$(@D) && printf '#!/bin/sh\nexec %s\n' \
		'$(abspath selftests/kmod/guest/boot.sh $(B) $(KERNELS_DIR)/$1) $2 $(abspath $3)' \
		>$$@ && chmod +x $$@
$(if $(filter debug-%,$1),DEBUG_,$(if $(filter backports-%,$1),BACKPORTS_))GUESTS += $(GUEST_BUILD)/guest-$1$2
endef

$(foreach series,6.12 6.1 backports,$(eval $(call guest,$(series)-amd64,,$(ON_AMD64))))
$(foreach series,6.12 6.1,$(eval $(call guest,$(series)-arm64,,$(ON_ARM64))))
$(foreach series,6.12 6.1 backports debug,$(eval $(call guest,$(series)-amd64,-iommu,$(GUEST_BUILD)/dma)))
$(eval $(call guest,debug-amd64,,$(ON_AMD64) $(GUEST_BUILD)/fail_nth))

include selftests/counters/guests.mk

CHECK_PROGRAMS += $(GUESTS)

$(KERNELS_DIR)/%/vmlinuz:
	+$(call say,KERNEL) selftests/kmod/guest/kernel.sh $(@D)

# BTF would need pahole.
guest_kbuild = $(call kbuild,$(KERNELS_DIR)/$*/build,$(KMOD_SOURCES) $(TEST_DRIVER_SOURCES), \
	KACCEL_TEST=m CONFIG_DEBUG_INFO_BTF_MODULES= W=1 KCFLAGS='-Werror -g0' \
	$(if $(filter %-arm64,$*),CROSS_COMPILE=aarch64-linux-gnu-) $1)

$(B)/kmod/%/kaccel.ko: $(KERNELS_DIR)/%/vmlinuz $(KMOD_SOURCES) $(TEST_DRIVER_SOURCES)
	+$(call guest_kbuild) && touch $@

# $(call guest_architecture,SUFFIX,COMPILER,PROGRAMS,LINK_FLAGS)
define guest_architecture
$(call guest_programs,$3,$1): $(GUEST_BUILD)/%$1: \
	$(patsubst %,$(B)/obj/%$1.o,selftests/kmod/programs/% $(SUPPORT))
	$$(LINK) $4

ifneq ($1,)
$(B)/obj/%$1.o $(GUEST_BUILD)/%$1: override CC := $2
$(B)/obj/%$1.o: %.c
	$$(COMPILE)
endif
endef

SUPPORT := selftests/kmod/programs/support lib/base/module
$(eval $(call guest_architecture,,,$(AMD64_PROGRAMS) fail_nth,$$(GUEST_LDLIBS)))
$(eval $(call guest_architecture,.i386,i686-linux-gnu-gcc,$(I386_PROGRAMS),-static -s))
$(eval $(call guest_architecture,.arm64,aarch64-linux-gnu-gcc,$(ARM64_PROGRAMS),-static -s))

$(GUEST_BUILD)/netlink: $(MONITOR_LIBRARY)
$(GUEST_BUILD)/netlink $(GUEST_BUILD)/fail_nth: private GUEST_LDLIBS = $(MONITOR_LDLIBS)
$(GUEST_BUILD)/sources: $(call objects,$(addprefix lib/profile/counters/,source.c perf_counter.c user_read.c) \
	lib/base/descriptor.c)
$(GUEST_BUILD)/library: $(B)/lib/libaccel.a
$(GUEST_BUILD)/library: private GUEST_LDLIBS = $(LIB_LDLIBS)

FLAGS_selftests/kmod/programs = $(LIBNL_CFLAGS)

.PHONY: check-kmod check-kmod-backports check-kmod-debug guest-kernels

guest-kernels: $(GUEST_KERNELS:%=$(KERNELS_DIR)/%/vmlinuz)

check-kmod: $(GUESTS)
	@selftests/run.sh -b $(B) $^

check-kmod-backports: $(BACKPORTS_GUESTS)
	@selftests/run.sh -b $(B) $^

check-kmod-debug: $(DEBUG_GUESTS)
	@GUEST_TIME_LIMIT=3000 selftests/run.sh -b $(B) -t 3100 $^

# Each guest's module is built with W=1 and -Werror. Sparse gets a tree of its own, and one kernel.
KERNEL_STYLE_FILES := $(filter %.c %.h,$(KMOD_SOURCES) $(TEST_DRIVER_SOURCES))
LINT_NO_COMPILE += selftests/kmod/driver/% selftests/kmod/programs/hardware.c

$(B)/kmod/sparse/%/kaccel.ko: $(KERNELS_DIR)/%/vmlinuz $(KMOD_SOURCES) $(TEST_DRIVER_SOURCES)
	+$(call guest_kbuild,C=2 CF=-Wsparse-error) && touch $@

# The two rules left out object to the list of statistics, which is a macro of macros.
$(B)/kmod/checkpatch: $(KERNEL_STYLE_FILES)
	$(call say,CHECK) perl $(DEPS)/linux/scripts/checkpatch.pl --no-tree --terse --no-summary \
		--show-types --ignore COMPLEX_MACRO,MACRO_ARG_UNUSED -f $^ && touch $@

lint-kmod: $(B)/kmod/checkpatch $(B)/kmod/sparse/6.12-amd64/kaccel.ko \
	$(GUEST_KERNELS:%=$(B)/kmod/%/kaccel.ko)
