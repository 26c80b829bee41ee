# SPDX-License-Identifier: MIT
# selftests/*/*_test.c and selftests/*/*_test.sh are found by name. A folder's build.mk may add to:
#
#   CHECK_PROGRAMS       further TAP programs, run once; they are built if they have a rule
#   CHECK_PREREQUISITES  what the scripts and those programs need, besides "all"
#   TEST_PREREQUISITES   what the C tests need at run time, in each build
#   THREADED_TESTS       the sources of C tests to run under ThreadSanitizer too
#   NO_GPU_TESTS         patterns of sources that check-gpu leaves out
#   UNBUILDABLE_TESTS    patterns of C tests that this machine cannot compile
#
# A C test takes more objects as prerequisites, and libraries in a target-specific TEST_LDLIBS.
# "make check T=WORD" runs the tests with WORD in their path; SANITIZE=... keeps to that build.

KSELFTEST := $(DEPS)/linux/tools/testing/selftests
# The harness has no prototypes for fixtures, leaves parameters unused, and compares unlike types.
FLAGS_selftests := -I. -isystem $(KSELFTEST) -Wno-missing-prototypes -Wno-unused-parameter \
	-Wno-sign-compare
FLAGS_selftests/support/balance.c := $(if $(NVCC),-DHAVE_CUDA -isystem $(CUDA_HOME)/include)
TEST_LDLIBS := -lsodium -lcrypto -lgmp
export ACCEL_PYTHON ?= $(abspath $(DEPS))/venv/bin/python
NO_GPU_TESTS := selftests/kmod/% selftests/ptx/%

include $(wildcard selftests/*/build.mk)

selected = $(if $T,$(foreach path,$1,$(if $(findstring $T,$(path)),$(path))),$1)
programs_in = $(patsubst %.c,$1/%,$2)

C_TESTS := $(call selected,$(filter-out $(UNBUILDABLE_TESTS),$(wildcard selftests/*/*_test.c)))
C_TESTS_address := $(C_TESTS)
C_TESTS_thread := $(filter $(THREADED_TESTS),$(C_TESTS))
TEST_PROGRAMS := $(call programs_in,$(B),$(C_TESTS$(if $(SANITIZE),_$(SANITIZE))))
TEST_SCRIPTS := $(call selected,$(wildcard selftests/*/*_test.sh))
OTHER_TESTS := $(filter-out $(TEST_SCRIPTS),$(call selected,$(CHECK_PROGRAMS)))
SANITIZERS := $(if $(SANITIZE),,address thread)
SANITIZED_TESTS := $(foreach s,$(SANITIZERS),$(call programs_in,$(BUILD)/$s,$(C_TESTS_$s)))
GPU_TESTS := $(filter-out $(NO_GPU_TESTS),$(C_TESTS) $(TEST_SCRIPTS))
GPU_TESTS := $(call programs_in,$(B),$(GPU_TESTS))

# An archive, so that a test takes only what it uses. Unlike libaccel.a, it keeps the internals.
$(B)/obj/selftests/support.a: $(call objects,$(wildcard selftests/support/*.c)) $(LIB_OBJECTS)
	$(call say,AR) rm -f $@ && $(AR) qcsT $@ $^

# See support/sanitizers.c for the wrapping of _exit().
$(B)/selftests/%_test: $(B)/obj/selftests/%_test.o $(B)/obj/selftests/support.a
	$(LINK) $(B)/obj/selftests/support.a -Wl,--wrap=_exit,--as-needed,-rpath,'$$ORIGIN/../../lib' \
		$(TEST_LDLIBS) $(LIB_LDLIBS)

.PHONY: check check-gpu gpu-tests c-tests c-tests-address c-tests-thread

c-tests: $(TEST_PROGRAMS) $(if $(TEST_PROGRAMS),$(TEST_PREREQUISITES))
	@:

c-tests-address c-tests-thread: c-tests-%:
	@$(MAKE) SANITIZE=$* c-tests

# The slowest start first.
check: c-tests $(SANITIZERS:%=c-tests-%) $(OTHER_TESTS) \
	$(if $(TEST_SCRIPTS)$(OTHER_TESTS),all $(TEST_PREREQUISITES) $(CHECK_PREREQUISITES))
	@selftests/run.sh -b $(B) \
		$(or $(strip $(OTHER_TESTS) $(SANITIZED_TESTS) $(TEST_PROGRAMS) $(TEST_SCRIPTS)), \
			$(error no test matches T=$T))

gpu-tests: all $(GPU_TESTS)

check-gpu: gpu-tests
	@selftests/run.sh -g -b $(B) $(GPU_TESTS)
