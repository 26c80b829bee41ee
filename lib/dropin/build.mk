# SPDX-License-Identifier: MIT

DROPIN_OBJECTS := $(call objects,$(wildcard lib/dropin/*.c))

# Exports none of libaccel, which a process may also have loaded. Its threads outlive dlclose().
$(B)/lib/libcuda-crypt.so: $(DROPIN_OBJECTS) $(LIB_PARTS)
	$(LINK) -shared -Wl,-soname,$(@F),--exclude-libs,ALL,-z,nodelete,-z,now $(LIB_LDLIBS)

all: $(B)/lib/libcuda-crypt.so
