# SPDX-License-Identifier: MIT

STAND_IN_SOURCES := $(filter-out %_test.c,$(wildcard selftests/cuda-driver/*.c))
STAND_IN := $(B)/selftests/cuda-driver/libcuda.so.1

FLAGS_selftests/cuda-driver := -isystem $(CUDA_HOME)/include -fPIC -fvisibility=hidden
NO_GPU_TESTS += selftests/cuda-driver/%

$(STAND_IN): $(call objects,$(STAND_IN_SOURCES)) $(CUDA_EMULATED_OBJECTS)
	$(LINK) -shared -Wl,-soname,$(@F),-z,nodelete

$(B)/selftests/cuda-driver/driver_test: $(STAND_IN)
$(B)/selftests/cuda-driver/driver_test: private TEST_LDLIBS += $(STAND_IN) -Wl,-rpath,'$$ORIGIN'

ifneq ($(NVCC),)
TEST_PREREQUISITES += $(STAND_IN)
else
UNBUILDABLE_TESTS += selftests/cuda-driver/%
endif
