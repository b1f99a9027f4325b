/* Manual pages in roff, on stdout. cli/common/help.h describes their source. */
#pragma once

#include "cli/common/syntax.h"

/* The text for a command, or for "lastprof" itself. Empty if there is none. */
const char *lp_manual_text(const char *name);

/* `options` holds GOptionEntry. */
void lp_man_print_command(const char *command, const lp_syntax *syntax, const GPtrArray *options);

/* lastprof(1). */
void lp_man_print_overview(const char *purpose, const lp_command *commands, size_t count);
