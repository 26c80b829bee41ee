/* SPDX-License-Identifier: GPL-2.0-only */
/* A new context makes combined checks only in a large call, which would make tests slow. */
#ifndef SELFTESTS_SUPPORT_BALANCE_H
#define SELFTESTS_SUPPORT_BALANCE_H

#include <accel/context.h>

/*
 * Gives the CPU, and each GPU that has started, the balance that some valid traffic would: enough
 * for a check of about 2,048 signatures on each worker. No job may be running.
 */
void fund_checks(struct accel_ctx *ctx);

#endif
