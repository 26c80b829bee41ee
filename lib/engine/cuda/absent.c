// SPDX-License-Identifier: MIT
/* Takes the place of the files that need cuda.h, in a build without nvcc. */
#include <errno.h>

#include "lib/base/component.h"
#include "lib/engine/cuda/evict.h"
#include "lib/engine/cuda/gpu_set.h"
#include "lib/engine/cuda/pin.h"
#include "lib/engine/engine.h"

int gpu_set_create(struct accel_ctx *ctx)
{
	ctx->no_gpu = "this library was built without nvcc";
	return 0;
}

int gpu_set_start_and_wait(struct gpu_set *set)
{
	(void)set;
	return 0;
}

void gpu_set_stop(struct gpu_set *set)
{
	(void)set;
}

void gpu_set_free(struct gpu_set *set)
{
	(void)set;
}

int gpu_set_component(struct accel_ctx *ctx, unsigned int index, struct accel_component *component)
{
	return index ? -ENOENT : component_set(component, "cuda", false, "%s", ctx->no_gpu);
}

void pin_release(struct pin *pin)
{
	(void)pin;
}

int evict_caches(struct accel_ctx *ctx)
{
	(void)ctx;
	return 0;
}
