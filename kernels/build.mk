# SPDX-License-Identifier: MIT

HOSTCC ?= cc
GEN := $(BUILD)/gen
CONSTANTS := $(GEN)/constants.h

FLAGS_kernels := -I. -I$(GEN) -fPIC -fvisibility=hidden -fno-strict-aliasing

$(GEN)/constants: kernels/generate/constants.c kernels/generate/number.h kernels/records.h
	$(call say,HOSTCC) $(HOSTCC) $(call flags_of,$<) -O2 -o $@ $<

$(CONSTANTS): $(GEN)/constants
	$(call say,GEN) $< header >$@

$(GEN)/%_comb.bin: $(GEN)/constants
	$(call say,GEN) $< $*_comb >$@

$(B)/obj/embedded/%.o: $(GEN)/%.bin kernels/embed.S
	$(call say,EMBED) $(CC) $(HARDENING) -DNAME=$* -DPATH='"$<"' -c -o $@ kernels/embed.S

KERNEL_OBJECTS := $(B)/obj/embedded/base_comb.o $(B)/obj/embedded/secret_comb.o \
	$(B)/obj/kernels/combined/plan.o

# CPU back ends: each source is compiled once for each.

CPU_BACKENDS := portable
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
ifeq ($(MACHINE),x86_64)
CPU_BACKENDS += avx2 avx512 $(if $(SANITIZE),avx512_emulated)
endif

SHA_ISA_x86_64 := -msha -msse4.1 -mno-avx
SHA_ISA_aarch64 := -march=armv8-a+crypto
FLAGS_kernels/cpu/sha_instructions.c := $(SHA_ISA_$(MACHINE))
KERNEL_OBJECTS += $(if $(SHA_ISA_$(MACHINE)),$(B)/obj/kernels/cpu/sha_instructions.o)
$(B)/obj/kernels/cpu/sha_instructions.o: | $(CONSTANTS)

ISA_avx2 := -mavx2
ISA_avx512 := -mavx512f -mavx512dq -mavx512vl -mavx512bw -mavx512ifma
ISA_avx512_emulated := -mavx2 -Wno-psabi

PER_BACKEND := combined curve hash
backend_flags = $(ISA_$1) -DLANES_HEADER='"kernels/lanes/$(1:_emulated=).h"' -D'BACKEND(kind)=kind\#\#_$1'
LINT_BACKEND := portable
$(foreach source,$(PER_BACKEND),\
	$(eval FLAGS_kernels/cpu/$(source).c = $$(call backend_flags,$$(or $$(BACKEND),$$(LINT_BACKEND)))))

# See lanes_leave().
NO_VZEROUPPER = $(if $(filter avx2,$(BACKEND)),-mno-vzeroupper)
FLAGS_kernels/cpu/combined.c += $(NO_VZEROUPPER)
FLAGS_kernels/cpu/curve.c += $(NO_VZEROUPPER)

# AVX2's 16 registers hold few limbs, and gcc spills less if it schedules before it allocates them.
# These are not in FLAGS_, which clang-tidy gets too.
EARLY_SCHEDULING := -fschedule-insns -fsched-pressure
$(B)/obj/kernels/cpu/combined-avx2.o $(B)/obj/kernels/cpu/curve-avx2.o: private override CFLAGS += \
	$(shell $(CC) -Werror $(EARLY_SCHEDULING) -E - </dev/null >/dev/null 2>&1 && echo $(EARLY_SCHEDULING))

define backend_rules
$(B)/obj/kernels/cpu/%-$1.o: BACKEND := $1
$(B)/obj/kernels/cpu/%-$1.o: kernels/cpu/%.c | $(CONSTANTS)
	$$(COMPILE)
KERNEL_OBJECTS += $(PER_BACKEND:%=$(B)/obj/kernels/cpu/%-$1.o)
endef
$(foreach backend,$(CPU_BACKENDS),$(eval $(call backend_rules,$(backend))))

# CUDA: PTX for the oldest GPU, machine code from that for each family, and one fatbin a source.

NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA_SOURCES := $(wildcard kernels/cuda/*.cu)
CUDA_MODULES := $(basename $(notdir $(CUDA_SOURCES)))

ifneq ($(NVCC),)
CUDA_HOME ?= $(abspath $(dir $(realpath $(NVCC)))..)
PTX_ARCH := 75
CUDA_ARCHS ?= $(filter 75 80 90 100 120,$(subst sm_,,$(shell $(NVCC) --list-gpu-code)))
CUDA_ARCHS := $(CUDA_ARCHS)
PTX_FILES := $(CUDA_MODULES:%=$(BUILD)/ptx/%.ptx)

$(BUILD)/ptx/%.ptx: kernels/cuda/%.cu | $(CONSTANTS)
	$(call say,NVCC) $(NVCC) -I. -I$(GEN) -arch=compute_$(PTX_ARCH) -Werror all-warnings \
		-MMD -MP -MF $(GEN)/$*.ptx.d -ptx -o $@ $<
-include $(wildcard $(GEN)/*.ptx.d)

define cubin_rule
$(GEN)/%.sm_$1.cubin: $(BUILD)/ptx/%.ptx
	$$(call say,PTXAS) $(CUDA_HOME)/bin/ptxas -arch=sm_$1 -o $$@ $$<
endef
$(foreach arch,$(CUDA_ARCHS),$(eval $(call cubin_rule,$(arch))))

$(GEN)/fatbin_%.bin: $(BUILD)/ptx/%.ptx $(foreach arch,$(CUDA_ARCHS),$(GEN)/%.sm_$(arch).cubin)
	$(call say,FATBIN) $(CUDA_HOME)/bin/fatbinary -64 --create=$@ --compress-all \
		--image3=kind=ptx,sm=$(PTX_ARCH),file=$< \
		$(foreach arch,$(CUDA_ARCHS),--image3=kind=elf,sm=$(arch),file=$(GEN)/$*.sm_$(arch).cubin)

KERNEL_OBJECTS += $(CUDA_MODULES:%=$(B)/obj/embedded/fatbin_%.o)
all: $(PTX_FILES)
endif

# The same sources as C, for the stand-in driver.
CUDA_EMULATED_OBJECTS := $(call objects,$(CUDA_SOURCES))
FLAGS_kernels/cuda := -x c

$(B)/obj/%.o: %.cu | $(CONSTANTS)
	$(COMPILE)
