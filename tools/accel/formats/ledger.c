// SPDX-License-Identifier: MIT
#include "formats/ledger.h"

bool ledger_next(struct ledgers *ledgers, const struct format *format, struct input *input,
		 struct ledger_item *item)
{
	size_t i = 0;

	while (i < ledgers->count && ledgers->open[i].format != format)
		i++;
	if (i == ledgers->count) {
		ledgers->open[i].format = format;
		ledgers->open[i].state = format->ledger->open();
		ledgers->count++;
	}
	return format->ledger->next(ledgers->open[i].state, input, item);
}

static void close_last(struct ledgers *ledgers)
{
	ledgers->count--;
	ledgers->open[ledgers->count].format->ledger->close(ledgers->open[ledgers->count].state);
}

const char *ledger_drain(struct ledgers *ledgers, struct ledger_item *item)
{
	for (; ledgers->count; close_last(ledgers)) {
		const struct format *format = ledgers->open[ledgers->count - 1].format;

		if (ledger_next(ledgers, format, NULL, item))
			return format->name;
	}
	return NULL;
}

void ledger_close(struct ledgers *ledgers)
{
	while (ledgers->count)
		close_last(ledgers);
}
