# SPDX-License-Identifier: MIT

CUPTI_CFLAGS := -isystem $(CUDA_HOME)/include -isystem $(CUPTI_INCLUDE) -isystem lib/profile/query/compat
$(foreach source,$(NEEDS_CUPTI),$(eval FLAGS_$(source) := $(CUPTI_CFLAGS)))
LINT_NO_COMPILE += $(if $(CUPTI_INCLUDE),,$(NEEDS_CUPTI))

ifneq ($(wildcard $(CUDA_HOME)/include/nvtx3/nvToolsExt.h),)
FLAGS_lib/profile/query/nvtx.c := -isystem $(CUDA_HOME)/include -DHAVE_NVTX
endif
