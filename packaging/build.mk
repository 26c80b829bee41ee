# SPDX-License-Identifier: MIT
# What is installed, and where. The module has a target of its own, in kmod/build.mk.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/libaccel
LDCONFIG ?= ldconfig

VERSION := $(shell sed -n 's/.* ACCEL_VERSION "\(.*\)"/\1/p' include/accel/base.h)
API_HEADERS := $(wildcard include/accel/*.h)
MAN := $(BUILD)/man

# $(call man_page,PAGE,SOURCE,SUMMARY)
define man_page
MAN_PAGES += $(MAN)/$1
$(MAN)/$1: $2 packaging/man.sh packaging/man.awk include/accel/base.h
	$$(call say,MAN) packaging/man.sh $$< $$@ $(VERSION) '$(strip $3)'
endef

$(eval $(call man_page,man1/accel.1,docs/accel.md,check Solana signatures and proof of history))
$(eval $(call man_page,man1/accel-audit.1,docs/audit.md,prove a range of Solana history authentic))
$(eval $(call man_page,man1/accel-ptx.1,docs/ptx.md,check PTX for bugs and for leaks of secrets))
$(eval $(call man_page,man1/accelstat.1,docs/counters.md,count where a program spends its time))
$(eval $(call man_page,man3/libaccel.3,docs/api.md,Ed25519 and Solana proof of history in bulk))
$(eval $(call man_page,man4/kaccel.4,docs/module.md,pinned buffers and counters for libaccel))
$(eval $(call man_page,man7/libcuda-crypt.7,docs/drop-in.md,libaccel for Solana validators))
$(foreach header,$(API_HEADERS),$(eval $(call man_page,man3/accel_$(notdir $(header)).3,$(header),\
	a header of libaccel)))

all: $(MAN_PAGES) $(MONITOR_LIBRARY)

# $(call each_installed,ACTION) is the one list of files, for both install and uninstall.
define each_installed
$(call $1_programs,$(BINDIR),$(B)/bin/accel $(B)/bin/accelstat)
$(call $1_library,$(LIBDIR),libaccel.so.$(VERSION),$(SONAME) libaccel.so)
$(call $1_files,$(LIBDIR),$(B)/lib/libaccel.a $(MONITOR_LIBRARY))
$(call $1_files,$(LIBDIR)/libaccel,$(B)/lib/libcuda-crypt.so)
$(call $1_templates,$(LIBDIR)/pkgconfig,$(notdir $(basename $(wildcard packaging/*.pc.in))))
$(call $1_templates,$(LIBDIR)/cmake/libaccel,$(notdir $(basename $(wildcard packaging/*.cmake.in))))
$(call $1_files,$(INCLUDEDIR)/accel,$(API_HEADERS))
$(call $1_files,$(INCLUDEDIR)/accel/uapi,$(wildcard include/uapi/*.h))
$(call $1_files,$(DATADIR)/bash-completion/completions,$(wildcard packaging/completions/*))
$(call $1_files,$(DOCDIR),$(wildcard *.md docs/*.md))
$(call $1_tree,$(DOCDIR)/examples,docs/examples)
$(call $1_tree,$(MANDIR),$(MAN))
endef

files_in = $$(find $1 ! -type d -printf '%P\n')

install_programs = install -D -m755 -t '$(DESTDIR)$1' $2
install_files = install -D -m644 -t '$(DESTDIR)$1' $2
install_tree = install -d '$(DESTDIR)$1' && \
	tar -C $2 -c --mode=a+rX,go-w $(call files_in,$2) | \
	(umask 022 && tar -C '$(DESTDIR)$1' -x --no-same-owner)
install_library = install -D -m644 $(B)/lib/$(SONAME) '$(DESTDIR)$1/$2' \
	$(foreach link,$3,&& ln -sf $2 '$(DESTDIR)$1/$(link)')
install_templates = install -d '$(DESTDIR)$1' && umask 022 $(foreach name,$2,&& sed \
	$(foreach variable,PREFIX LIBDIR INCLUDEDIR VERSION SONAME,-e 's|@$(variable)@|$($(variable))|g') \
	packaging/$(name).in >'$(DESTDIR)$1/$(name)')

remove_files = rm -f $(foreach name,$(notdir $2),'$(DESTDIR)$1/$(name)')
remove_programs = $(remove_files)
remove_templates = $(remove_files)
remove_tree = for name in $(call files_in,$2); do rm -f '$(DESTDIR)$1'/$$name; done
remove_library = $(call remove_files,$1,$2 $3)

OWN_FOLDERS = '$(DESTDIR)$(LIBDIR)/libaccel' '$(DESTDIR)$(LIBDIR)/cmake/libaccel' \
	'$(DESTDIR)$(INCLUDEDIR)/accel' '$(DESTDIR)$(DOCDIR)'
quiet = $(if $V,,@)
update_loader_cache = $(if $(DESTDIR),,[ $$(id -u) != 0 ] || $(LDCONFIG))

.PHONY: install uninstall deb

install: all
	$(quiet)$(call each_installed,install)
	$(quiet)$(update_loader_cache)
	@echo 'Installed under $(DESTDIR)$(PREFIX)'

uninstall: $(MAN_PAGES)
	$(quiet)$(call each_installed,remove)
	$(quiet)for folder in $(OWN_FOLDERS); do \
		[ ! -d "$$folder" ] || find "$$folder" -type d -empty -delete; \
	done
	$(quiet)$(update_loader_cache)

# dpkg-buildpackage writes into the source and beside it, so it gets a copy.
DEB := $(BUILD)/deb
DEB_SOURCE := $(DEB)/libaccel-$(VERSION)

deb:
	rm -rf $(DEB) && mkdir -p $(DEB_SOURCE)
	cp -a $(wildcard Kbuild LICENSE Makefile *.md debian dkms.conf docs include kernels kmod \
		lib packaging selftests tools) $(DEB_SOURCE)
	cd $(DEB_SOURCE) && env -u MAKEFLAGS -u MAKELEVEL -u BUILD dpkg-buildpackage -b --no-sign
	@ls $(DEB)/*.deb
