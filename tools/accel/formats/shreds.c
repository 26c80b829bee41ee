// SPDX-License-Identifier: MIT
/* Shreds, in captures or one to a file. tools/accel/shreds/ does the work. */
#include "shreds/audit.h"
#include "shreds/collection.h"
#include "shreds/ledger.h"

const struct format shreds_format = {
	.name = "shreds",
	.recognise = looks_like_shreds,
	.ledger = &shred_ledger_reader,
	.audit = audit_shreds,
	.audit_drain = audit_collected_shreds,
};
