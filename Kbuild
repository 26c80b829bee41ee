# SPDX-License-Identifier: GPL-2.0-only OR MIT

obj-m := kaccel.o
kaccel-y := $(addprefix kmod/,account.o buffer.o client.o counter.o dmabuf.o ioctl.o main.o \
	netlink.o overflow.o pages.o perf.o pmu.o set.o stats.o)

# For the test guests only, which ask for it with KACCEL_TEST=m.
obj-$(KACCEL_TEST) += kaccel_test.o
kaccel_test-y := selftests/kmod/driver/driver.o

ccflags-y := -I$(src)/include -I$(src)/kmod -I$(obj)

# Interfaces get backported, so versions say little. If probes/NAME.c compiles, then
# KACCEL_HAVE_NAME is defined.
define filechk_probes
	for probe in $(wildcard $(src)/kmod/probes/*.c $(src)/selftests/kmod/driver/probes/*.c); do \
		if $(CC) $(filter-out -Wp$(comma)-MMD%,$(c_flags)) -fsyntax-only $$probe 2>/dev/null; then \
			echo "#define KACCEL_HAVE_$$(basename $$probe .c | tr a-z A-Z)"; \
		fi; \
	done
endef

$(obj)/probes.h: FORCE
	$(call filechk,probes)

$(addprefix $(obj)/,$(kaccel-y) $(kaccel_test-y)): $(obj)/probes.h
clean-files := probes.h
