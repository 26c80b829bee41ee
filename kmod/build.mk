# SPDX-License-Identifier: MIT
# Kbuild writes beside the sources, so each kernel gets a tree of links to them under $(B)/kmod.

KDIR ?= /lib/modules/$(shell uname -r)/build
KMOD_SOURCES := Kbuild $(wildcard kmod/*.[ch] kmod/probes/*.c include/uapi/*.h)

# $(call kbuild,KERNEL_TREE,SOURCES,ARGUMENTS) builds in the target's folder. A guest kernel may
# have an "enter" beside its tree, which supplies its own compiler.
kbuild = $(call say,KBUILD) find $(@D) -type l -delete && \
	for source in $2; do \
		mkdir -p $(@D)/$$(dirname $$source) && ln -s $(CURDIR)/$$source $(@D)/$$source || exit; \
	done && \
	$(wildcard $(dir $1)enter) $(MAKE) $(if $V,,-s) -C $1 M=$(abspath $(@D)) $3 modules

.PHONY: kmod install-kmod $(B)/kmod/host/kaccel.ko

kmod: $(B)/kmod/host/kaccel.ko

$(B)/kmod/host/kaccel.ko:
	+$(call kbuild,$(KDIR),$(KMOD_SOURCES))

# DKMS looks only in /usr/src, whatever the prefix.
DKMS_TREE = $(DESTDIR)/usr/src/kaccel-$(shell sed -n 's/^PACKAGE_VERSION=//p' dkms.conf)

install-kmod:
	install -d $(DKMS_TREE)
	cp --parents dkms.conf $(KMOD_SOURCES) $(DKMS_TREE)
	install -Dm644 -t $(DESTDIR)/usr/lib/udev/rules.d kmod/60-kaccel.rules
	install -Dm644 kmod/kaccel.sysusers $(DESTDIR)/usr/lib/sysusers.d/kaccel.conf
