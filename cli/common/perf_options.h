/* The options and commands of perf: each is translated into ours, or refused with ours named.
 * They stay out of the help, and never change what an option of our own means. */
#pragma once

#include <glib.h>

typedef struct lp_perf_option lp_perf_option;

/* `name` is -x or --name, and not one of the command's own. NULL if perf has none either. */
const lp_perf_option *lp_perf_option_find(const char *command, const char *name);

/* For an option of our own, by its long name, with a value that only perf's would take. */
const lp_perf_option *lp_perf_option_by_value(const char *command, const char *name,
                                              const char *value);

gboolean lp_perf_option_takes_value(const lp_perf_option *option);

/* Appends our options to `words`, as --name or --name=value, or an operand to `operands`. */
gboolean lp_perf_option_apply(const lp_perf_option *option, const char *name, const char *value,
                              GPtrArray *words, GPtrArray *operands, GError **error);

/* What to use in place of a command of perf's; or NULL. */
const char *lp_perf_command_advice(const char *name);
