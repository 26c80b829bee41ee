# SPDX-License-Identifier: MIT

# Static, so that the tools run from anywhere. A distribution will want libaccel.so.
TOOLS_LIBRARY ?= libaccel.a

ACCEL_SOURCES := $(wildcard tools/accel/*.c tools/accel/*/*.c)
ACCEL_LDLIBS := -ljansson -lsodium -lcrypto -lm
ACCEL_LDLIBS += -lisal

FLAGS_tools/accel := -Itools/accel

$(B)/bin/accel: $(call objects,$(ACCEL_SOURCES)) $(DROPIN_OBJECTS) $(B)/lib/$(TOOLS_LIBRARY)
	$(LINK) $(filter %.so,$^) $(ACCEL_LDLIBS) $(LIB_LDLIBS)

all: $(B)/bin/accel

include tools/accelstat/build.mk $(wildcard tools/scripts/*.mk)
