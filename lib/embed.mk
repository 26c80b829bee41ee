# SPDX-License-Identifier: MIT
# `make embed`: the static library that the bindings carry. It leaves out the PTX checker, and takes
# from lib/profile only what a context needs. So it builds from Makefile, include/, kernels/ and lib/
# alone, without bison, re2c or CUPTI. Link it with -ldl -pthread.

EMBED_LIBRARY := $(B)/lib/libaccel-embed.a
EMBED_PROFILE := $(B)/obj/libaccel-embed-profile.a

$(EMBED_PROFILE): $(call objects,$(filter-out $(NEEDS_CUPTI),$(filter lib/profile/%,$(LIB_SOURCES))))
	$(call say,AR) rm -f $@ && $(AR) qcsT $@ $^

# It takes in libgcc's CPU detection too, since rustc does not link the static libgcc.
$(EMBED_LIBRARY): $(call objects,$(filter-out lib/profile/% lib/ptx/%,$(LIB_SOURCES))) \
	$(KERNEL_OBJECTS) $(EMBED_PROFILE) $(wildcard $(shell $(CC) -print-libgcc-file-name))
	$(call say,AR) $(ARCHIVE_AS_ONE_OBJECT)

.PHONY: embed
embed: $(EMBED_LIBRARY)
