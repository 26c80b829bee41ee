/* SPDX-License-Identifier: MIT */
/* Proof of history by OpenSSL: the benchmark's peer, and a maker of inputs that is not our code. */
#ifndef TOOLS_ACCEL_WORKLOAD_OPENSSL_POH_H
#define TOOLS_ACCEL_WORKLOAD_OPENSSL_POH_H

#include <accel/poh.h>

void openssl_sha256(uint8_t *digest, const uint8_t *bytes, size_t length);

/* Applies SHA-256 to @hash @count times. */
void openssl_chain(uint8_t *hash, uint64_t count);

/* Advances @hash over @entry, which has at least one hash; the hash that it states is not read. */
void openssl_entry(uint8_t *hash, const struct accel_entry *entry);

#endif
