# SPDX-License-Identifier: MIT

MONITOR_LIBRARY := $(B)/lib/libaccel-monitor.a
MONITOR_LDLIBS := -lnl-genl-3 -lnl-3
LIBNL_CFLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags libnl-genl-3.0))

FLAGS_lib/monitor = $(LIBNL_CFLAGS)

$(MONITOR_LIBRARY): $(call objects,lib/monitor/monitor.c lib/base/descriptor.c)
	$(call say,AR) $(ARCHIVE_AS_ONE_OBJECT)
