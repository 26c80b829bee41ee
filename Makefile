# SPDX-License-Identifier: MIT
# Each folder's build.mk holds its own rules. SANITIZE=address or thread makes a test build, with
# limb bounds checked, under build/$(SANITIZE).

BUILD ?= build
B := $(BUILD)$(if $(SANITIZE),/$(SANITIZE))
DEPS ?= .deps
# The compiler knows its own binutils, so CC alone makes a cross build.
LD = $(shell $(CC) -print-prog-name=ld)
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wformat-security -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
# A frame larger than the guard page must not jump over it. The rest is what distributions use.
HARDENING ?= -fstack-clash-protection -fstack-protector-strong \
	$(if $(SANITIZE)$(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS)),,$(FORTIFY)) \
	$(CONTROL_FLOW_$(firstword $(subst -, ,$(shell $(CC) -dumpmachine))))
FORTIFY = $(if $(filter-out -O0,$(filter -O%,$(CFLAGS))),-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
CONTROL_FLOW_x86_64 := -fcf-protection
CONTROL_FLOW_aarch64 := -mbranch-protection=standard
HARDENING_LDFLAGS ?= -Wl,-z,relro,-z,now,-z,noexecstack
SANITIZE_address := -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZE_thread := -fsanitize=thread
SANITIZE_memory := -fsanitize=memory -DACCEL_SECRETS_MARKED
TEST_BUILD := $(if $(SANITIZE),$(SANITIZE_$(SANITIZE)) -fno-omit-frame-pointer -DACCEL_TEST_BUILD)

# A source file gets FLAGS_<each folder above it> and FLAGS_<its own path>.
parents = $(if $(filter-out .,$1),$(call parents,$(patsubst %/,%,$(dir $1))) $1)
flags_of = -std=gnu11 -D_GNU_SOURCE -Iinclude $(WARNINGS) $(CPPFLAGS) \
	$(foreach path,$(call parents,$1),$(FLAGS_$(path)))
objects = $(patsubst %,$(B)/obj/%.o,$(basename $1))

say = $(if $(V),,@printf '  %-7s %s\n' $1 $@;) mkdir -p $(@D);
COMPILE = $(call say,CC) $(CC) $(call flags_of,$<) $(HARDENING) $(CFLAGS) $(TEST_BUILD) \
	-MMD -MP -c -o $@ $<
LINK = $(call say,LD) $(CC) $(CFLAGS) $(TEST_BUILD) $(HARDENING_LDFLAGS) $(LDFLAGS) \
	-pthread -o $@ $(filter %.o %.a,$^)

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean

all:

$(B)/obj/%.o: %.c
	$(COMPILE)

-include kmod/build.mk kernels/build.mk lib/build.mk $(wildcard lib/*/build.mk) tools/build.mk \
	lib/embed.mk $(wildcard bindings/*/build.mk) packaging/build.mk selftests/build.mk
-include $(shell find $(B)/obj -name '*.d' 2>/dev/null)

clean:
	rm -rf $(BUILD)
