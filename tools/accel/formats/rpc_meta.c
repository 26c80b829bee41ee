// SPDX-License-Identifier: MIT
#include "formats/rpc_meta.h"

/* clang-format off */
static const char *const meta_names[] = {
	"computeunitsconsumed", "err", "fee", "innerinstructions", "loadedaddresses", "logmessages",
	"postbalances", "posttokenbalances", "prebalances", "pretokenbalances", "returndata", NULL,
};
/* clang-format on */

/* A wrapper may have a "meta" of its own. */
bool is_execution_record(const struct token *meta)
{
	if (meta->type == TOKEN_OBJECT)
		for_each_key(key, meta)
			if (meta_names[match_name(key, meta_names)])
				return true;
	return false;
}
