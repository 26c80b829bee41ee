# SPDX-License-Identifier: MIT

# Limb bounds are checked in every build.
FLAGS_selftests/kernels := -I$(GEN) -fno-strict-aliasing -DACCEL_TEST_BUILD -Wno-psabi
FLAGS_selftests/kernels/avx2_test.c := $(ISA_avx2)
$(call objects,$(wildcard selftests/kernels/*.c)): | $(CONSTANTS)
FLAGS_selftests/kernels/combined_test.c := $(if $(SANITIZE),,-UACCEL_TEST_BUILD)
NO_GPU_TESTS += selftests/kernels/%

ifneq ($(shell $(CC) -march=native -dM -E - </dev/null 2>/dev/null | grep -c __AVX2__),1)
UNBUILDABLE_TESTS += selftests/kernels/avx2_test.c
endif

$(B)/selftests/kernels/combined_test: $(B)/obj/kernels/cuda/combined.o
