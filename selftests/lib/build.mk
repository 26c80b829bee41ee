# SPDX-License-Identifier: MIT

THREADED_TESTS += $(patsubst %,selftests/lib/%_test.c,callers fairness faults gpu key_cache queue)
NO_GPU_TESTS += selftests/lib/faults_test.c

FLAGS_selftests/lib/sha2_test.c := -I$(GEN)
$(B)/obj/selftests/lib/sha2_test.o: | $(CONSTANTS)

FLAGS_selftests/lib/sample_test.c := -Itools/accel
$(B)/selftests/lib/sample_test: $(call objects,tools/accel/workload/plain_sample.c)

$(B)/selftests/lib/unload_test: | $(B)/lib/libaccel.so

SCARCE := aligned_alloc malloc calloc realloc mmap memfd_create eventfd pthread_create
$(B)/selftests/lib/scarcity_test: private TEST_LDLIBS += $(SCARCE:%=-Wl,--wrap=%)
NO_GPU_TESTS += selftests/lib/scarcity_test.c
NO_GPU_TESTS += selftests/lib/abi_test.sh
