/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What differs between the kernels that the module builds for. */
#ifndef KACCEL_COMPAT_H
#define KACCEL_COMPAT_H

#include <linux/mm.h>
#include <linux/module.h>

#include "probes.h"

#ifndef KACCEL_HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}
#endif

/* MAX_ORDER has changed its meaning and its name, but MAX_ORDER_NR_PAGES has not. */
#define KACCEL_MAX_PAGE_ORDER ilog2(MAX_ORDER_NR_PAGES)

/* MODULE_IMPORT_NS() takes a bare word before Linux 6.13, and a string since. Both give this. */
#define KACCEL_IMPORT_NS(name) MODULE_INFO(import_ns, name)

#endif
