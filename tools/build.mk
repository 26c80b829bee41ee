# SPDX-License-Identifier: MIT

# Static, so that the tools run from anywhere. A distribution will want libaccel.so.
TOOLS_LIBRARY ?= libaccel.a

OBJDUMP ?= $(shell $(CC) -print-prog-name=objdump)

ACCEL_SOURCES := $(wildcard tools/accel/*.c tools/accel/*/*.c)
ACCEL_LDLIBS := -lcsv -ljansson -lsodium -lcrypto -lm
ACCEL_LDLIBS += -lisal
# For the C++ demangler. This is a static library.
ACCEL_LDLIBS += -lsupc++

FLAGS_tools/accel := -Itools/accel
# A cross build may not find the library, and then takes Debian's name.
PCAP_SONAME = $(or $(shell $(OBJDUMP) -p $$($(CC) -print-file-name=libpcap.so) 2>/dev/null | \
	sed -n 's/ *SONAME *//p'),libpcap.so.0.8)
FLAGS_tools/accel/shreds/capture.c = -DPCAP_SONAME='"$(PCAP_SONAME)"'

$(B)/bin/accel: $(call objects,$(ACCEL_SOURCES)) $(DROPIN_OBJECTS) $(B)/lib/$(TOOLS_LIBRARY)
	$(LINK) $(filter %.so,$^) $(ACCEL_LDLIBS) $(LIB_LDLIBS)

all: $(B)/bin/accel

include tools/accelstat/build.mk $(wildcard tools/scripts/*.mk)
