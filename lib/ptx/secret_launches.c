// SPDX-License-Identifier: MIT
/* Secrets that one kernel leaves in the module's variables, where any other may find them. */
#include "secret.h"

/* The path to @store is cut down to its two ends, since the rest is freed with the tracker. */
static void keep(struct tracker *tracker, const struct symbol *variable, int64_t first, int64_t end,
		 const struct trace *store)
{
	struct arena *arena = &tracker->check->arena;
	struct kept_secret *kept = MAP_GET(arena, &tracker->kept->by_variable, (uintptr_t)variable,
					   struct kept_secret);

	if (!kept->end) {
		*kept = (struct kept_secret){
			.variable = variable,
			.first = MAX_OFFSET,
			.source = { store->secret, store->source->site, .source = &kept->source },
			.store = { .secret = store->secret,
				   .site = store->site,
				   .previous = &kept->source,
				   .last_hop = &kept->source,
				   .source = &kept->source },
		};
		PUSH(arena, tracker->kept->all, kept);
	}
	tracker->kept->has_grown |= first < kept->first || end > kept->end;
	kept->first = MIN(kept->first, first);
	kept->end = MAX(kept->end, end);
}

static bool points_to_secret(struct tracker *tracker, const struct region *variable)
{
	const struct region *target;

	for_each_region(target, tracker, variable->anywhere.regions)
		if (!target->variable &&
		    (target->bit & tracker->secret_bits || target->anywhere.secret))
			return true;
	return false;
}

void ptx_keep_secrets(struct tracker *tracker)
{
	bool has_other_kernels = tracker->check->result->kernels.count > 1;

	for_each_item(each, tracker->global_variables) {
		const struct region *region = *each;

		if (region->variable->is_extern ?
			    region->anywhere.secret || points_to_secret(tracker, region) :
			    has_other_kernels && points_to_secret(tracker, region))
			report_warning(tracker->check, AT_FUNCTION(tracker->kernel),
				       SECRET_UNPROVED,
				       "other kernels may reach a secret through '" NAME
				       "', and are not followed there",
				       ptx_variable_name(tracker->check, region->variable));
		if (!has_other_kernels)
			continue;
		if (region->everywhere.secret)
			keep(tracker, region->variable, 0, MAX_OFFSET, region->everywhere.secret);
		for (int64_t word = 0; word < region->word_count; word++)
			if (region->words[word].secret)
				keep(tracker, region->variable, word * WORD, (word + 1) * WORD,
				     region->words[word].secret);
	}
	if (has_other_kernels && tracker->loads_pointer_variable && tracker->stored_anywhere.secret)
		keep(tracker, NULL, 0, MAX_OFFSET, tracker->stored_anywhere.secret);
}

void ptx_restore_secrets(struct tracker *tracker)
{
	for_each_item(each, tracker->kept->all) {
		const struct kept_secret *kept = *each;
		struct taint value = FOREIGN_TAINT;

		value.secret = &kept->store;
		ptx_store_taint(tracker,
				kept->variable ? ptx_region_of(tracker, kept->variable) : NULL,
				number_in(exactly(kept->first)),
				kept->end == MAX_OFFSET ? 0 : kept->end - kept->first, value);
	}
}
