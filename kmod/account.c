// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Whose limits apply, and how much memory each user has pinned. */
#include <linux/cred.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>
#include <linux/sched/user.h>
#include <linux/user_namespace.h>
#include <linux/xarray.h>

#include "account.h"

static DEFINE_MUTEX(accounts_lock);
static DEFINE_XARRAY(pinned_pages); /* for each account that has any, by its uid */

/*
 * In a user namespace, a user with subordinate uids can act as 65,536 users. So, as with the
 * kernel's ucounts, which modules cannot charge, they count against whoever made the namespace.
 * The users of one that root made, such as a container's, count on their own.
 */
kuid_t kaccel_account_of(const struct cred *cred, kuid_t uid)
{
	for (const struct user_namespace *ns = cred->user_ns; ns; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			uid = ns->owner;
	return uid;
}

/* Only an account's first charge allocates, so taking pages off cannot fail. */
static int add_to_account(const struct cred *cred, long pages, unsigned long limit)
{
	unsigned long index = __kuid_val(kaccel_account_of(cred, cred->uid));
	unsigned long total;
	int ret = -EDQUOT;

	mutex_lock(&accounts_lock);
	total = xa_to_value(xa_load(&pinned_pages, index)) + pages;
	if (total <= limit)
		ret = xa_err(xa_store(&pinned_pages, index, total ? xa_mk_value(total) : NULL,
				      GFP_KERNEL));
	mutex_unlock(&accounts_lock);
	return ret;
}

/*
 * The pages also go into the user's own count, which io_uring and perf share. A count for each
 * address space would start from zero at each fork.
 */
int kaccel_account_charge(const struct cred *cred, unsigned long pages)
{
	unsigned long limit = rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT;
	long locked = atomic_long_read(&cred->user->locked_vm);
	int ret;

	do {
		if (locked + pages > limit)
			return -EDQUOT;
	} while (!atomic_long_try_cmpxchg(&cred->user->locked_vm, &locked, locked + pages));

	ret = add_to_account(cred, pages, limit);
	if (ret)
		atomic_long_sub(pages, &cred->user->locked_vm);
	return ret;
}

void kaccel_account_uncharge(const struct cred *cred, unsigned long pages)
{
	add_to_account(cred, -pages, ULONG_MAX);
	atomic_long_sub(pages, &cred->user->locked_vm);
}
