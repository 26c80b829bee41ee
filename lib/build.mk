# SPDX-License-Identifier: MIT

NEEDS_CUDA := $(filter-out %/absent.c %/messages.c %/self_test.c %/staging.c,$(wildcard lib/engine/cuda/*.c))
LIB_SOURCES := $(filter-out lib/dropin/% lib/monitor/% $(if $(NVCC),lib/engine/cuda/absent.c,$(NEEDS_CUDA)), \
	$(wildcard lib/*/*.c lib/*/*/*.c))
NEEDS_CUPTI := lib/profile/query/cupti.c lib/profile/query/profiler.c
CUPTI_INCLUDE := $(if $(NVCC),$(dir $(firstword $(wildcard \
	$(addprefix $(CUDA_HOME)/,$(addsuffix /cupti_range_profiler.h,include extras/CUPTI/include))))))
LIB_SOURCES := $(filter-out $(if $(CUPTI_INCLUDE),lib/profile/query/absent.c,$(NEEDS_CUPTI)),$(LIB_SOURCES))
LIB_OBJECTS := $(call objects,$(LIB_SOURCES)) $(KERNEL_OBJECTS)
LIB_LDLIBS := -ldl
SONAME := libaccel.so.0

FLAGS_lib := -I. -I$(GEN) -fPIC -fvisibility=hidden $(if $(NVCC),-DHAVE_CUDA)
FLAGS_lib/engine/cuda := $(if $(NVCC),-isystem $(CUDA_HOME)/include)

$(call objects,lib/engine/cpu/sha256.c lib/jobs/sample/state.c lib/jobs/verify/gpu.c lib/jobs/verify/checks.c lib/jobs/verify/check_self_test.c): | $(CONSTANTS)

$(B)/lib/$(SONAME): $(LIB_OBJECTS) lib/libaccel.map
	$(LINK) -shared -Wl,-soname,$(SONAME),--version-script,lib/libaccel.map,-z,nodelete,-z,now $(LIB_LDLIBS)

$(B)/lib/libaccel.so: $(B)/lib/$(SONAME)
	$(call say,LN) ln -sf $(SONAME) $@

# One object with the hidden symbols made local, so that they cannot clash with a program's own.
ARCHIVE_AS_ONE_OBJECT = $(LD) -r -o $(B)/obj/$(@F:.a=.o) $^ && \
	$(OBJCOPY) --localize-hidden $(B)/obj/$(@F:.a=.o) && rm -f $@ && $(AR) rcs $@ $(B)/obj/$(@F:.a=.o)

$(B)/lib/libaccel.a: $(LIB_OBJECTS)
	$(call say,AR) $(ARCHIVE_AS_ONE_OBJECT)

# For the drop-in and the bindings. From an ordinary archive, the linker takes only what they use.
LIB_PARTS := $(B)/obj/libaccel-parts.a
$(LIB_PARTS): $(LIB_OBJECTS)
	$(call say,AR) rm -f $@ && $(AR) qcsT $@ $^

all: $(B)/lib/libaccel.so $(B)/lib/libaccel.a
