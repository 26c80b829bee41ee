/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef KACCEL_CLIENT_H
#define KACCEL_CLIENT_H

#include <linux/kref.h>
#include <linux/sched.h>
#include <linux/uidgid.h>

#include "stats.h"

/**
 * struct kaccel_client - one open() of the device
 * @ref: held by the file, and by buffers and counters, which may outlive it
 * @id: its name towards user space
 * @uid: the opener's effective user
 * @account: the user against whose limit it counts
 * @pid: the opener's process
 * @comm: the opener's name
 * @buffers: how many buffers that it made still exist
 * @pinned_bytes: their total length
 * @stats: its statistics page
 */
struct kaccel_client {
	struct kref ref;
	u32 id;
	kuid_t uid;
	kuid_t account;
	struct pid *pid;
	char comm[TASK_COMM_LEN];
	atomic_t buffers;
	atomic64_t pinned_bytes;
	struct kaccel_stats stats;
};

/* Who is asking about clients. */
struct kaccel_viewer {
	kuid_t uid;
	bool privileged;
};

static inline bool kaccel_client_visible(const struct kaccel_client *client,
					 const struct kaccel_viewer *viewer)
{
	return viewer->privileged || uid_eq(client->uid, viewer->uid);
}

static inline struct kaccel_client *kaccel_client_get(struct kaccel_client *client)
{
	kref_get(&client->ref);
	return client;
}

void kaccel_client_put(struct kaccel_client *client);

/* Open returns a reference. Close ends the client, but leaves that reference to be put. */
struct kaccel_client *kaccel_client_open(void);
void kaccel_client_close(struct kaccel_client *client);

/* Returns a reference to the first open and visible client with an id in the range, or NULL. */
struct kaccel_client *kaccel_client_find(unsigned long first, unsigned long last,
					 const struct kaccel_viewer *viewer);

#endif
