// SPDX-License-Identifier: GPL-2.0-only
/* The stand-in must be as unforgiving as the tests that rely on it assume. */
#include <cuda.h>
#include <kselftest_harness.h>

#include "kernels/cuda/launch.h"
#include "selftests/cuda-driver/stand_in.h"

#define SIZE 64

extern const struct stand_in stand_in;

FIXTURE(driver)
{
	CUcontext contexts[2];
	CUstream streams[2];
	CUevent event;
	CUdeviceptr device;
	u8 *host;
};

FIXTURE_SETUP(driver)
{
	unsetenv("CUDA_VISIBLE_DEVICES");
	stand_in.configure(&(struct stand_in_machine){ .devices = 2, .tolerate_misuse = true });
	ASSERT_EQ(CUDA_ERROR_NOT_INITIALIZED, cuDevicePrimaryCtxRetain(&self->contexts[0], 0));
	ASSERT_EQ(0, cuInit(0));
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, cuDevicePrimaryCtxRetain(&self->contexts[i], i));
	ASSERT_EQ(CUDA_ERROR_INVALID_CONTEXT, cuMemAlloc(&self->device, SIZE));
	ASSERT_EQ(0, cuCtxSetCurrent(self->contexts[0]));
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, cuStreamCreateWithPriority(&self->streams[i], 0, 0));
	ASSERT_EQ(0, cuEventCreate(&self->event, 0));
	ASSERT_EQ(0, cuMemAlloc(&self->device, SIZE));
	ASSERT_EQ(0, cuMemHostAlloc((void **)&self->host, SIZE, CU_MEMHOSTALLOC_DEVICEMAP));
}

FIXTURE_TEARDOWN(driver)
{
}

/* The first byte of the device memory, as stream 1 sees it. */
static int fetch(FIXTURE_DATA(driver) * self)
{
	if (cuMemcpyDtoHAsync(self->host, self->device, SIZE, self->streams[1]) ||
	    cuEventRecord(self->event, self->streams[1]) || cuEventSynchronize(self->event))
		return -1;
	return self->host[0];
}

TEST_F(driver, work_runs_only_when_waited_for)
{
	EXPECT_GT(fetch(self), 7);
	ASSERT_EQ(0, cuMemsetD8Async(self->device, 7, SIZE, self->streams[0]));
	EXPECT_GT(fetch(self), 7);
	ASSERT_EQ(0, cuEventRecord(self->event, self->streams[0]));
	ASSERT_EQ(0, cuStreamWaitEvent(self->streams[1], self->event, 0));
	EXPECT_EQ(7, fetch(self));
}

TEST_F(driver, polling_gets_there_in_the_end)
{
	ASSERT_EQ(0, cuEventRecord(self->event, self->streams[0]));
	EXPECT_EQ(CUDA_ERROR_NOT_READY, cuEventQuery(self->event));
	EXPECT_EQ(0, cuEventQuery(self->event));
}

TEST_F(driver, broken_rules_are_refused)
{
	CUstream stream = self->streams[0];

	EXPECT_NE(0, cuMemsetD8Async(self->device + 1, 0, SIZE, stream));
	EXPECT_NE(0, cuMemcpyHtoDAsync(self->device, self->host + 1, SIZE, stream));
	EXPECT_NE(0, cuMemcpyHtoDAsync((uintptr_t)&stream, self->host, 1, stream));
	EXPECT_NE(0, cuMemHostRegister(self->host + 1, 1, 0));
	EXPECT_NE(0, cuMemFree(self->device + 1));
	EXPECT_NE(0, cuMemFree((uintptr_t)self->host));
	ASSERT_EQ(0, cuCtxPushCurrent(self->contexts[1]));
	EXPECT_NE(0, cuMemsetD8Async(self->device, 0, SIZE, stream));
	ASSERT_EQ(0, cuCtxPopCurrent(NULL));
	EXPECT_EQ(0, cuMemsetD8Async(self->device, 0, SIZE, stream));
	ASSERT_EQ(0, cuStreamDestroy(stream));
	EXPECT_NE(0, cuEventRecord(self->event, stream));
}

TEST(misuse_aborts_unless_tolerated)
{
	pid_t child = fork();
	int status;

	if (child == 0)
		_Exit(cuInit(1));
	ASSERT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(SIGABRT, WTERMSIG(status));
}

TEST_F(driver, a_kernel_runs_but_not_on_pageable_memory)
{
	static const u64 fatbin = 0xba55ed50;
	struct gather_record record = { .source = (u64)self->host + 32, .length = 1 };
	struct gather_args args = { &record, (u8 *)self->device, 1 };
	void *parameters[] = { &args };
	CUfunction gather;
	CUmodule module;

	ASSERT_EQ(0, cuModuleLoadData(&module, &fatbin));
	ASSERT_EQ(0, cuModuleGetFunction(&gather, module, "gather"));
	EXPECT_EQ(CUDA_ERROR_ILLEGAL_ADDRESS,
		  cuLaunchKernel(gather, 1, 1, 1, 32, 1, 1, 0, self->streams[1], parameters, NULL));
	args.records = memcpy(self->host, &record, sizeof(record));
	self->host[32] = 42;
	EXPECT_EQ(0,
		  cuLaunchKernel(gather, 1, 1, 1, 32, 1, 1, 0, self->streams[1], parameters, NULL));
	EXPECT_EQ(42, fetch(self));
}

TEST_F(driver, faults_strike_the_chosen_call)
{
	struct stand_in_fault fault = { .effect = STAND_IN_FAIL_ONCE,
					.call = "cuEventSync",
					.after = 1 };

	ASSERT_EQ(0, cuMemsetD8Async(self->device, 6, SIZE, self->streams[1]));
	stand_in.inject(&fault);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(i == 1 ? -1 : 6, fetch(self));
	fault.effect = STAND_IN_FAIL_FOR_GOOD;
	stand_in.inject(&fault);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(i >= 1 ? -1 : 6, fetch(self));
	fault.devices = 1 << 1;
	stand_in.inject(&fault);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(6, fetch(self));
	stand_in.inject(&(struct stand_in_fault){ .effect = STAND_IN_GARBLE });
	EXPECT_EQ(7, fetch(self));
}

TEST_F(driver, what_is_not_freed_by_name_stays_on_the_books)
{
	EXPECT_EQ(7, stand_in.stats().held);
	ASSERT_EQ(0, cuMemFree(self->device));
	ASSERT_EQ(0, cuDevicePrimaryCtxRelease(0));
	EXPECT_EQ(5, stand_in.stats().held);
	EXPECT_EQ(0, stand_in.stats().device[0].memory);
	EXPECT_EQ(SIZE, stand_in.stats().device[0].peak_memory);
}

TEST_F(driver, a_reset_frees_what_is_in_the_primary_context)
{
	ASSERT_EQ(0, cuDevicePrimaryCtxReset(0));
	EXPECT_EQ(0, stand_in.stats().device[0].memory);
	EXPECT_NE(0, cuMemFreeHost(self->host));
	EXPECT_NE(0, cuEventRecord(self->event, self->streams[0]));
}

TEST_HARNESS_MAIN
