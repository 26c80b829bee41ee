# SPDX-License-Identifier: MIT

COUNTERS_BUILD := $(B)/selftests/counters
STAND_INS := $(COUNTERS_BUILD)/stand-ins

FLAGS_selftests/counters/stand-ins := -fPIC
FLAGS_selftests/counters/stand-ins/cupti.c := $(CUPTI_CFLAGS)
FLAGS_selftests/counters/stand-ins/nvtx.c := $(CUPTI_CFLAGS)
FLAGS_selftests/counters/profiler_test.c := $(CUPTI_CFLAGS)

$(STAND_INS)/libnvidia-ml.so.1: $(B)/obj/selftests/counters/stand-ins/nvml.o
	$(LINK) -shared -Wl,-soname,$(@F)

# Its soname is that of the toolkit's own.
$(STAND_INS)/cupti.so: $(B)/obj/selftests/counters/stand-ins/cupti.o
	$(LINK) -shared -Wl,-soname,libcupti.so.$(shell \
		awk '$$2 == "CUDA_VERSION" { print int($$3 / 1000) }' $(CUDA_HOME)/include/cuda.h)

$(STAND_INS)/nvtx.so: $(B)/obj/selftests/counters/stand-ins/nvtx.o
	$(LINK) -shared

$(COUNTERS_BUILD)/subject: $(B)/obj/selftests/counters/subject.o $(B)/lib/libaccel.a
	$(LINK) $(LIB_LDLIBS)

COUNTERS_NEED := $(STAND_INS)/libnvidia-ml.so.1 $(if $(SANITIZE),,$(COUNTERS_BUILD)/subject)
ifneq ($(CUPTI_INCLUDE),)
COUNTERS_NEED += $(STAND_INS)/cupti.so $(STAND_INS)/nvtx.so
else
UNBUILDABLE_TESTS += selftests/counters/profiler_test.c
LINT_NO_COMPILE += $(addprefix selftests/counters/,profiler_test.c stand-ins/cupti.c stand-ins/nvtx.c)
endif

TEST_PREREQUISITES += $(COUNTERS_NEED)
gpu-tests: $(COUNTERS_NEED)
THREADED_TESTS += $(patsubst %,selftests/counters/%_test.c,nvml profiler stage totals)
NO_GPU_TESTS += $(patsubst %,selftests/counters/%_test.c,hybrid profiler stage totals)
export ACCEL_PROMTOOL ?= $(or $(wildcard $(abspath $(DEPS))/promtool),promtool)
