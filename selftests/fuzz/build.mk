# SPDX-License-Identifier: MIT
# Each selftests/fuzz/NAME.c is a libFuzzer target, in a build of its own under ASan and UBSan.
# "make fuzz-NAME" runs one for FUZZ_SECONDS, and "make -j fuzz" all of them.

FUZZ_CC ?= clang
FUZZ_RUNTIME = $(wildcard $(shell $(FUZZ_CC) -print-runtime-dir 2>/dev/null)/libclang_rt.fuzzer*)
FUZZ_SECONDS ?= 600
FUZZERS := $(basename $(notdir $(wildcard selftests/fuzz/*.c)))

FLAGS_selftests/fuzz := -Itools/accel
NO_GPU_TESTS += selftests/fuzz/%

ifeq ($(SANITIZE),fuzz)
TEST_BUILD += $(SANITIZE_address) -O1 -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
# The kernels do not branch on their input, so tracing them would only slow the search.
$(B)/obj/lib/%.o $(B)/obj/tools/%.o $(B)/obj/selftests/fuzz/%.o: TEST_BUILD += -fsanitize=fuzzer-no-link

$(FUZZERS:%=$(B)/%): $(B)/%: $(B)/obj/selftests/fuzz/%.o $(B)/obj/selftests/support.a
	$(LINK) $(B)/obj/selftests/support.a -fsanitize=fuzzer $(ACCEL_LDLIBS) $(TEST_LDLIBS) $(LIB_LDLIBS)

$(B)/dropin: $(DROPIN_OBJECTS)
$(B)/shreds: $(call objects,selftests/shreds/traffic.c tools/accel/workload/shredder.c \
	tools/accel/shreds/reed_solomon.c)
$(B)/text $(B)/files $(B)/shred_files $(B)/audit $(B)/car: $(call objects,$(filter-out %/main.c,$(ACCEL_SOURCES))) $(DROPIN_OBJECTS)
endif

.PHONY: fuzzers fuzz $(FUZZERS:%=fuzz-%)

# After "all", so that two makes do not generate the same files at once.
fuzzers: all $(TEST_PREREQUISITES)
	@$(MAKE) SANITIZE=fuzz CC=$(FUZZ_CC) $(FUZZERS:%=$(BUILD)/fuzz/%)

fuzz: $(FUZZERS:%=fuzz-%)
$(FUZZERS:%=fuzz-%): fuzz-%: fuzzers
	selftests/fuzz/fuzz.sh $(BUILD) $* $(BUILD)/fuzz/$*-corpus -max_total_time=$(FUZZ_SECONDS)

CHECK_PREREQUISITES += $(if $(FUZZ_RUNTIME),$(if $T,$(if $(findstring $T,selftests/fuzz/fuzz_test.sh),fuzzers),fuzzers))
