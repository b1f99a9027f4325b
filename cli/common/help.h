/* What lastprof says about a command: its lp_syntax, joined with cli/manual/COMMAND.txt.
 *
 * That file begins with the description. A line such as "Examples:" starts a section, indented
 * lines are kept as they are, and `this` is a literal. */
#pragma once

#include "cli/common/syntax.h"

/* Prints on stdout what the word asks for, or returns FALSE if it is none of these:
 *   -h, --help      for a terminal
 *   --help=man      the manual page, which the build writes
 *   --help=words    for the shell's completion, a line per option: "NAMES|VALUE|CHOICES" */
gboolean lp_help_print(const char *word, const char *command, const lp_syntax *syntax);
