/* SPDX-License-Identifier: MIT */
/* The subcommands, in the order of `accel --help`. NAME.c defines NAME_command. */
#ifndef TOOLS_ACCEL_COMMANDS_H
#define TOOLS_ACCEL_COMMANDS_H

#include "cli.h"

/* clang-format off */
#define COMMANDS(X) \
	X(audit) \
	X(verify) \
	X(poh) \
	X(sign) \
	X(gen) \
	X(bench) \
	X(info) \
	X(ptx) \
	/* end */
/* clang-format on */

#define DECLARE_COMMAND(name) extern const struct command name##_command;
COMMANDS(DECLARE_COMMAND)

#endif
