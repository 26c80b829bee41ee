# SPDX-License-Identifier: MIT
# The corpus of correct code: SOURCE.FLAVOUR.ptx.

PTX_CORPUS := $(BUILD)/ptx-corpus
PTX_CLANG ?= $(shell command -v clang)

NVCC_FLAVOUR_sm75 := -O3 -arch=sm_75
NVCC_FLAVOUR_sm90 := -O3 -arch=sm_90 -lineinfo
NVCC_FLAVOUR_debug := -G -arch=sm_80
NVCC_FLAVOUR_rdc = -O3 -rdc=true -arch=$(lastword $(filter sm_90 sm_120,$(shell $(NVCC) --list-gpu-code)))
NVCC_FLAVOURS := sm75 sm90 debug rdc

# For the instructions that only one architecture has.
NVCC_FLAVOUR_sm90a := -O3 -arch=compute_90a
NVCC_FLAVOUR_sm100a := -O3 -arch=compute_100a

CLANG_FLAVOUR_clang0 := -O0
CLANG_FLAVOUR_clang2 := -O2 -gline-tables-only
CLANG_FLAVOURS := clang0 clang2

define nvcc_flavour_rules
$(PTX_CORPUS)/%.$1.ptx: selftests/ptx/corpus/%.cu
	$$(call say,NVCC) $$(NVCC) $$(NVCC_FLAVOUR_$1) -ptx -o $$@ $$<
$(PTX_CORPUS)/%.$1.ptx: kernels/cuda/%.cu $(BUILD)/ptx/%.ptx
	$$(call say,NVCC) $$(NVCC) -I. -I$(GEN) $$(NVCC_FLAVOUR_$1) -ptx -o $$@ $$<
endef
$(foreach flavour,$(NVCC_FLAVOURS) sm90a sm100a,$(eval $(call nvcc_flavour_rules,$(flavour))))

# No toolkit is involved: clang 14 cannot read the headers of CUDA 13.
$(CLANG_FLAVOURS:%=$(PTX_CORPUS)/idioms.%.ptx): $(PTX_CORPUS)/idioms.%.ptx: \
		selftests/ptx/corpus/idioms.cu
	$(call say,CLANG) $(PTX_CLANG) -x cuda --cuda-device-only -nocudainc -nocudalib \
		--cuda-gpu-arch=sm_75 -Wno-unknown-cuda-version -Xclang -target-feature -Xclang +ptx64 \
		$(CLANG_FLAVOUR_$*) -S -o $@ $<

flavours_of = $(foreach source,$1,$(foreach flavour,$2,$(PTX_CORPUS)/$(source).$(flavour).ptx))
PTX_CORPUS_FILES := $(if $(PTX_CLANG),$(call flavours_of,idioms,$(CLANG_FLAVOURS)))
ifneq ($(NVCC),)
PTX_CORPUS_FILES += $(call flavours_of,idioms groups cub,$(NVCC_FLAVOURS)) \
	$(call flavours_of,thrust,sm90 debug rdc) $(call flavours_of,$(CUDA_MODULES),debug rdc)
PTX_CORPUS_FILES += $(PTX_CORPUS)/facts.sm90.ptx
PTX_CORPUS_FILES += $(call flavours_of,pipelines,$(patsubst sm_%,sm%a,$(filter sm_90 sm_100,$(shell $(NVCC) --list-gpu-code))))
endif

.PHONY: ptx-corpus
ptx-corpus: $(PTX_CORPUS_FILES)
CHECK_PREREQUISITES += $(if $(findstring $T,selftests/ptx/corpus_test.sh selftests/ptx/mutation_test.sh selftests/ptx/pipeline_test.sh selftests/ptx/inputs_test.sh)$(if $T,,all),ptx-corpus)

# nvcc alone compiles these.
LINT_NO_COMPILE += selftests/ptx/%.cu

FLAGS_selftests/ptx := -DCASES='"$(abspath selftests/ptx/cases)"'
$(B)/selftests/ptx/limits_test: private TEST_LDLIBS += -Wl,--wrap=calloc
