/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef KACCEL_ACCOUNT_H
#define KACCEL_ACCOUNT_H

#include <linux/uidgid.h>

struct cred;

/* The user whose limits apply to a task with @cred that acts as @uid. */
kuid_t kaccel_account_of(const struct cred *cred, kuid_t uid);

/* Charges pinned pages to the real user of @cred, or returns -EDQUOT past RLIMIT_MEMLOCK. */
int kaccel_account_charge(const struct cred *cred, unsigned long pages);
void kaccel_account_uncharge(const struct cred *cred, unsigned long pages);

#endif
