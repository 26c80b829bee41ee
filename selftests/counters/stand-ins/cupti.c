// SPDX-License-Identifier: MIT
/* Knows every metric that ends with ".sum", and takes a pass for every four. */
#include "lib/profile/query/cupti.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "selftests/counters/stand-ins/stand_ins.h"

struct cupti_control control;

struct CUpti_Profiler_Host_Object {
	size_t metrics;
};

struct CUpti_RangeProfiler_Object {
	enum step {
		IDLE,
		CLEARED,
		CONFIGURED,
		STARTED,
		PUSHED,
		POPPED,
		STOPPED
	} step;
	pthread_t thread;
	size_t *data;
	size_t ranges;
};

static bool initialized;

static CUptiResult enter(const char *call)
{
	if (!control.failing_call || strcmp(call, control.failing_call) != 0)
		return CUPTI_SUCCESS;
	while (control.hang)
		usleep(1000);
	return control.error;
}

#define ENTER()                                                 \
	do {                                                    \
		CUptiResult result = enter(__func__);           \
		assert(pParams->structSize && !pParams->pPriv); \
		if (result)                                     \
			return result;                          \
	} while (0)

#define FROM(step) (1U << (step))

static CUptiResult advance(CUpti_RangeProfiler_Object *profiler, unsigned int from, enum step to)
{
	assert(from >> profiler->step & 1 && pthread_equal(profiler->thread, pthread_self()));
	profiler->step = to;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
	*str = result ? "CUPTI_ERROR" : "CUPTI_SUCCESS";
	return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *pParams)
{
	ENTER();
	initialized = true;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params *pParams)
{
	ENTER();
	assert(initialized);
	pParams->pChipName = "GH100";
	return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params *pParams)
{
	ENTER();
	pParams->pHostObject = calloc(1, sizeof(*pParams->pHostObject));
	control.held++;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostDeinitialize(CUpti_Profiler_Host_Deinitialize_Params *pParams)
{
	free(pParams->pHostObject);
	control.held--;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostConfigAddMetrics(CUpti_Profiler_Host_ConfigAddMetrics_Params *pParams)
{
	ENTER();
	for (size_t i = 0; i < pParams->numMetrics; i++)
		if (!strstr(pParams->ppMetricNames[i], ".sum"))
			return CUPTI_ERROR_INVALID_PARAMETER;
	pParams->pHostObject->metrics += pParams->numMetrics;
	return CUPTI_SUCCESS;
}

CUptiResult
cuptiProfilerHostGetConfigImageSize(CUpti_Profiler_Host_GetConfigImageSize_Params *pParams)
{
	ENTER();
	pParams->configImageSize = pParams->pHostObject->metrics;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetConfigImage(CUpti_Profiler_Host_GetConfigImage_Params *pParams)
{
	ENTER();
	memset(pParams->pConfigImage, 1, pParams->pHostObject->metrics);
	return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetNumOfPasses(CUpti_Profiler_Host_GetNumOfPasses_Params *pParams)
{
	ENTER();
	assert(pParams->pConfigImage[pParams->configImageSize - 1]);
	pParams->numOfPasses = (pParams->configImageSize + 3) / 4;
	return CUPTI_SUCCESS;
}

CUptiResult
cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params *pParams)
{
	const size_t range = *(const size_t *)pParams->pCounterDataImage;

	ENTER();
	assert(range && pParams->numMetrics == pParams->pHostObject->metrics);
	for (size_t i = 0; i < pParams->numMetrics; i++)
		pParams->pMetricValues[i] = CUPTI_VALUE((double)range, (double)i);
	return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params *pParams)
{
	ENTER();
	assert(initialized && pParams->ctx);
	pParams->pRangeProfilerObject = calloc(1, sizeof(*pParams->pRangeProfilerObject));
	pParams->pRangeProfilerObject->thread = pthread_self();
	control.held++;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerDisable(CUpti_RangeProfiler_Disable_Params *pParams)
{
	advance(pParams->pRangeProfilerObject, ~(FROM(STARTED) | FROM(PUSHED) | FROM(POPPED)),
		IDLE);
	free(pParams->pRangeProfilerObject);
	control.held--;
	return CUPTI_SUCCESS;
}

CUptiResult
cuptiRangeProfilerGetCounterDataSize(CUpti_RangeProfiler_GetCounterDataSize_Params *pParams)
{
	ENTER();
	assert(pParams->maxNumOfRanges && pParams->maxNumRangeTreeNodes >= pParams->maxNumOfRanges);
	pParams->counterDataSize = sizeof(size_t);
	return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerCounterDataImageInitialize(
	CUpti_RangeProfiler_CounterDataImage_Initialize_Params *pParams)
{
	ENTER();
	memset(pParams->pCounterData, 0, pParams->counterDataSize);
	return advance(pParams->pRangeProfilerObject,
		       FROM(IDLE) | FROM(CLEARED) | FROM(CONFIGURED) | FROM(STOPPED), CLEARED);
}

CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params *pParams)
{
	ENTER();
	assert(pParams->range == CUPTI_UserRange && pParams->replayMode == CUPTI_UserReplay);
	pParams->pRangeProfilerObject->data = (size_t *)pParams->pCounterDataImage;
	return advance(pParams->pRangeProfilerObject, FROM(CLEARED), CONFIGURED);
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params *pParams)
{
	ENTER();
	return advance(pParams->pRangeProfilerObject, FROM(CONFIGURED), STARTED);
}

CUptiResult cuptiRangeProfilerPushRange(CUpti_RangeProfiler_PushRange_Params *pParams)
{
	ENTER();
	return advance(pParams->pRangeProfilerObject, FROM(STARTED), PUSHED);
}

CUptiResult cuptiRangeProfilerPopRange(CUpti_RangeProfiler_PopRange_Params *pParams)
{
	return advance(pParams->pRangeProfilerObject, FROM(PUSHED), POPPED);
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params *pParams)
{
	return advance(pParams->pRangeProfilerObject, FROM(STARTED) | FROM(POPPED), STOPPED);
}

CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params *pParams)
{
	ENTER();
	*pParams->pRangeProfilerObject->data = ++pParams->pRangeProfilerObject->ranges;
	return advance(pParams->pRangeProfilerObject, FROM(STOPPED), IDLE);
}
