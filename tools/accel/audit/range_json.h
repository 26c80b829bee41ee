/* SPDX-License-Identifier: MIT */
/* A range as a report stores it. Reports are kept, so a member never changes its meaning. */
#ifndef TOOLS_ACCEL_AUDIT_RANGE_JSON_H
#define TOOLS_ACCEL_AUDIT_RANGE_JSON_H

#include <accel/ledger.h>
#include <jansson.h>

#include "bytes.h"

#define REPORT_FORMAT "accel-audit"
#define REPORT_VERSION 1
#define MAX_REPORTED (1ULL << 56) /* all of mainnet has under 2^51 hashes */

/* Adds the counts of blocks and their contents, but not of findings, to @object. */
void put_counts(json_t *object, const struct accel_audit_counts *counts);

json_t *hash_json(const uint8_t *hash);

json_t *range_json(const struct accel_range *range);

/* Returns the name of a member that is missing or wrong, or NULL. @range points into @signatures.
 */
const char *read_range(const json_t *object, struct accel_range *range, struct bytes *signatures);

bool read_number(const json_t *value, uint64_t *number);
bool read_base58(const json_t *value, uint8_t *bytes, size_t length);
bool read_hash(const json_t *value, uint8_t *hash);

#endif
