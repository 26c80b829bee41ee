# SPDX-License-Identifier: MIT

FLAGS_selftests/shreds := -Itools/accel
THREADED_TESTS += selftests/shreds/verify_test.c

SHRED_TESTS := $(patsubst %.c,$(B)/%,$(wildcard selftests/shreds/*_test.c))
SHRED_TEST_OBJECTS := $(call objects,selftests/shreds/traffic.c tools/accel/workload/shredder.c \
	tools/accel/shreds/reed_solomon.c)

$(SHRED_TESTS): $(SHRED_TEST_OBJECTS)
$(SHRED_TESTS): private TEST_LDLIBS += -lisal
$(B)/selftests/shreds/assemble_test: private TEST_LDLIBS += -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc
$(B)/selftests/shreds/spool_test: $(call objects,tools/accel/shreds/spool.c \
	tools/accel/shreds/spooled_slot.c tools/accel/cli.c tools/accel/stages.c \
	$(addprefix tools/accel/input/,file.c input.c read_ahead.c))
