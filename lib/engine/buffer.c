// SPDX-License-Identifier: MIT
#include "lib/engine/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/mempolicy.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/component.h"
#include "lib/base/memfd.h"
#include "lib/base/module.h"
#include "lib/base/sized.h"
#include "lib/base/util.h"
#include "lib/engine/engine.h"

/* The most NUMA nodes that Linux can be configured for. */
#define MAX_NODES 1024

static void release_memory(struct accel_buf *buf)
{
	if (buf->data != MAP_FAILED && !buf->borrowed)
		munmap(buf->data, buf->length);
	descriptor_close(&buf->file);
}

/* A buffer is put together in a draft. A step that fails releases what the draft holds. */
static int finish_draft(struct accel_buf *draft, struct accel_buf **result)
{
	*result = malloc(sizeof(**result));
	if (!*result) {
		release_memory(draft);
		return -ENOMEM;
	}
	**result = *draft;
	(*result)->references = 1;
	return 0;
}

/* Maps its descriptor, or fresh private memory if it has none. */
static int map_draft(struct accel_buf *draft)
{
	int flags = draft->file.fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;

	draft->data = mmap(NULL, draft->length, PROT_READ | PROT_WRITE, flags, draft->file.fd, 0);
	/* The producer may have sealed it against writes, or passed a read-only descriptor. */
	if (draft->data == MAP_FAILED && (errno == EPERM || errno == EACCES))
		draft->data = mmap(NULL, draft->length, PROT_READ, flags, draft->file.fd, 0);
	if (draft->data == MAP_FAILED) {
		int error = -errno;

		release_memory(draft);
		return log_error(&draft->ctx->log, error, "cannot map a buffer of %zu bytes: %s",
				 draft->length, strerrordesc_np(-error));
	}
	return 0;
}

static int read_options(struct accel_buf_opts *ours, const struct accel_buf_opts *theirs,
			uint64_t known_flags, struct accel_buf **result)
{
	int error;

	if (!result)
		return -EINVAL;
	*result = NULL;
	error = COPY_SIZED(ours, theirs, node);
	if (error)
		return error;
	if ((ours->flags & ~known_flags) || (ours->node && !(ours->flags & ACCEL_BUF_ON_NODE)))
		return -EINVAL;
	return ours->node < MAX_NODES ? 0 : -ENODEV;
}

static int check_length(const struct accel_buf *draft)
{
	if (draft->length && draft->length <= INT64_MAX)
		return 0;
	return log_error(&draft->ctx->log, -EINVAL, "a buffer cannot have %zu bytes",
			 draft->length);
}

/*
 * Has the module pin the draft's data, or allocate if there is none. A refusal is an error only if
 * the caller has required the module.
 */
static int ask_module(struct accel_buf *draft, const struct accel_buf_opts *options)
{
	uint64_t length = roundup(draft->length, (size_t)getpagesize());
	struct accel_ctx *ctx = draft->ctx;
	const int device = descriptor_checked(&ctx->stats.device);
	int fd;

	if (device < 0)
		fd = device;
	else if (draft->data)
		fd = MODULE_CALL(device, KACCEL_BUF_REGISTER, kaccel_buf_register,
				 .address = (uintptr_t)draft->data, .length = length);
	else
		fd = MODULE_CALL(
			device, KACCEL_BUF_ALLOC, kaccel_buf_alloc, .length = length,
			.node = options->node,
			.flags = options->flags & ACCEL_BUF_ON_NODE ? KACCEL_BUF_ALLOC_ON_NODE : 0);
	draft->file = descriptor_adopt(fd);
	draft->from_module = draft->file.fd >= 0;
	if (draft->from_module)
		return 0;
	if (options->flags & ACCEL_BUF_REQUIRE_MODULE)
		return log_error(&ctx->log, draft->file.fd,
				 "the module gave no buffer of %zu bytes: %s", draft->length,
				 module_refusal(draft->file.fd));

	stats_add(&ctx->stats, KACCEL_STAT_BUFFER_FALLBACKS, 1);
	if (device >= 0)
		log_print(&ctx->log, ACCEL_LOG_INFO,
			  "a buffer of %zu bytes does without the module: %s", draft->length,
			  module_refusal(draft->file.fd));
	return 0;
}

/* The policy is the memfd's own, so it holds whichever process touches a page first. */
static int bind_to_node(struct accel_buf *draft, unsigned int node)
{
	unsigned long nodes[MAX_NODES / LONG_BIT] = { 0 };
	int error;

	nodes[node / LONG_BIT] = 1UL << node % LONG_BIT;
	if (!syscall(SYS_mbind, draft->data, draft->length, MPOL_BIND, nodes, MAX_NODES + 1UL, 0))
		return 0;
	/* A kernel without NUMA has all its memory on node 0. */
	if (errno == ENOSYS && !node)
		return 0;
	error = errno == EINVAL || errno == ENOSYS ? -ENODEV : -errno;
	log_print(&draft->ctx->log, ACCEL_LOG_ERROR, "cannot use the memory of NUMA node %u", node);
	release_memory(draft);
	return error;
}

int accel_buf_alloc(struct accel_ctx *ctx, size_t length, const struct accel_buf_opts *opts,
		    struct accel_buf **buf)
{
	struct accel_buf draft = { .ctx = ctx, .length = length };
	struct accel_buf_opts options;
	int error = read_options(&options, opts, ACCEL_BUF_REQUIRE_MODULE | ACCEL_BUF_ON_NODE, buf);

	if (!error)
		error = check_length(&draft) ?: ask_module(&draft, &options);
	if (error)
		return error;
	if (!draft.from_module)
		draft.file = memfd_sealed("accel-buffer", length);
	error = draft.file.fd < 0 ? draft.file.fd : map_draft(&draft);
	if (!error && !draft.from_module && (options.flags & ACCEL_BUF_ON_NODE))
		error = bind_to_node(&draft, options.node);
	return error ?: finish_draft(&draft, buf);
}

int accel_buf_register(struct accel_ctx *ctx, void *data, size_t length,
		       const struct accel_buf_opts *opts, struct accel_buf **buf)
{
	struct accel_buf draft = { .ctx = ctx, .data = data, .length = length, .borrowed = true };
	struct accel_buf_opts options;
	int error = read_options(&options, opts, ACCEL_BUF_REQUIRE_MODULE, buf);

	if (error)
		return error;
	/* An asynchronous msync() does nothing but check that the pages are mapped. */
	if (!data || msync(data, length, MS_ASYNC))
		return log_error(&ctx->log, -EINVAL,
				 "memory to register must be mapped and page-aligned");
	return check_length(&draft) ?: ask_module(&draft, &options) ?: finish_draft(&draft, buf);
}

/* Sealed or not, such a file can have a hole punched, and reading that can raise SIGBUS. */
static bool has_huge_pages(int fd)
{
	struct statfs filesystem;

	return !fstatfs(fd, &filesystem) && filesystem.f_type == HUGETLBFS_MAGIC;
}

/* Other drivers' dma-bufs are not taken, since some can lose their pages. */
int accel_buf_import(struct accel_ctx *ctx, int fd, const struct accel_buf_opts *opts,
		     struct accel_buf **buf)
{
	struct accel_buf draft = { .ctx = ctx,
				   .from_module = is_module_buffer(fd),
				   .imported = true };
	struct accel_buf_opts options;
	int seals, error = read_options(&options, opts, ACCEL_BUF_IN_PLACE, buf);
	struct stat status;

	if (error)
		return error;
	/* The seal comes first: a size that was read before it could be out of date. */
	seals = fcntl(fd, F_GET_SEALS);
	if (fstat(fd, &status))
		return -errno;
	if (!draft.from_module && (seals < 0 || !(seals & F_SEAL_SHRINK)))
		return log_error(&ctx->log, -EPERM,
				 "cannot import a file that may shrink: it needs F_SEAL_SHRINK");
	draft.length = status.st_size;
	draft.needs_snapshot = !(options.flags & ACCEL_BUF_IN_PLACE);
	if (draft.needs_snapshot && has_huge_pages(fd))
		return log_error(&ctx->log, -EPERM,
				 "cannot import a hugetlb file unless its producer is trusted");
	draft.file = descriptor_from_call(fcntl(fd, F_DUPFD_CLOEXEC, STANDARD_DESCRIPTORS));
	if (draft.file.fd < 0)
		return draft.file.fd;
	return map_draft(&draft) ?: finish_draft(&draft, buf);
}

int buffer_check_direct_use(struct accel_ctx *ctx, const struct accel_buf *buf)
{
	if (buf && (buf->ctx != ctx || buf->needs_snapshot))
		return log_error(&ctx->log, -EINVAL,
				 "the buffer belongs to another context, or needs a snapshot");
	return 0;
}

int snapshot_begin(const struct accel_buf *buf, struct accel_buf **copy)
{
	struct accel_buf draft = { .ctx = buf->ctx,
				   .length = buf->length,
				   .file = NO_DESCRIPTOR(-ENOENT) };

	return map_draft(&draft) ?: finish_draft(&draft, copy);
}

void snapshot_add(struct accel_buf *copy, const struct accel_buf *buf, uint64_t offset,
		  uint64_t length)
{
	if (buffer_holds(buf, offset, length))
		memcpy(copy->data + offset, buf->data + offset, length);
}

int accel_buf_snapshot(struct accel_buf *buf, const struct accel_span *spans, size_t count,
		       struct accel_buf **copy)
{
	int error;

	if (!copy || (count && !spans))
		return -EINVAL;
	*copy = NULL;
	for (size_t i = 0; i < count; i++)
		if (!buffer_holds(buf, spans[i].offset, spans[i].length))
			return log_error(&buf->ctx->log, -ERANGE, "span %zu is outside the buffer",
					 i);
	error = snapshot_begin(buf, copy);
	for (size_t i = 0; *copy && i < count; i++)
		snapshot_add(*copy, buf, spans[i].offset, spans[i].length);
	return error;
}

void accel_buf_free(struct accel_buf *buf)
{
	if (!buf || atomic_fetch_sub(&buf->references, 1) > 1)
		return;
	pin_release(&buf->pin);
	release_memory(buf);
	free(buf);
}

void *accel_buf_data(const struct accel_buf *buf)
{
	return buf->data;
}

size_t accel_buf_length(const struct accel_buf *buf)
{
	return buf->length;
}

bool accel_buf_from_module(const struct accel_buf *buf)
{
	return buf->from_module;
}

int accel_buf_fd(const struct accel_buf *buf)
{
	return buf->file.fd < 0 ? -EOPNOTSUPP : descriptor_checked(&buf->file);
}

int buffer_component(const struct accel_ctx *ctx, struct accel_component *component)
{
	const int device = descriptor_checked(&ctx->stats.device);

	if (device < 0)
		return component_set(component, "module", false, "buffers are memfds: %s",
				     module_refusal(device));
	return component_set(component, "module", true,
			     "buffers are pinned dma-bufs from " MODULE_DEVICE
			     ", and memfds past RLIMIT_MEMLOCK");
}
