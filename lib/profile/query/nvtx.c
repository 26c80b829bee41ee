// SPDX-License-Identifier: MIT
#include "lib/profile/query/nvtx.h"

#ifdef HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <sys/auxv.h>

static nvtxDomainHandle_t domain;

/* NVTX loads whichever library the environment names, even into a privileged program. */
static void create_domain(void)
{
	if (!getauxval(AT_SECURE))
		domain = nvtxDomainCreateA("libaccel");
}

void nvtx_start(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, create_domain);
}

void nvtx_mark(uint64_t marker)
{
	const nvtxEventAttributes_t event = {
		.version = NVTX_VERSION,
		.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
		.payloadType = NVTX_PAYLOAD_TYPE_UNSIGNED_INT64,
		.payload.ullValue = marker,
		.messageType = NVTX_MESSAGE_TYPE_ASCII,
		.message.ascii = "stream marker",
	};

	if (!getauxval(AT_SECURE))
		nvtxDomainMarkEx(domain, &event);
}
#else
void nvtx_start(void)
{
}

void nvtx_mark(uint64_t marker)
{
	(void)marker;
}
#endif
