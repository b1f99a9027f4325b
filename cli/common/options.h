/* Command-line parsing. Values stay the bytes that were typed, in every locale.
 * Asked for help, the parser prints it and exits; see cli/common/help.h. */
#pragma once

#include "plots/tables/format.h"

#include "cli/common/syntax.h"
#include <stdint.h>

/* For a command that starts a program: options end at "--" or at the first other word. Returns
 * the index in argv of the program's name, which is NULL if there is none; or 0. */
size_t lp_parse_up_to_program(const lp_syntax *syntax, char **argv, GError **error);

/* For any other: returns between `least` and `most` operands, or NULL. */
char **lp_parse_operands(const lp_syntax *syntax, char **argv, unsigned least, unsigned most,
                         GError **error);

typedef enum { LP_TIME, LP_SIZE, LP_RATE, LP_NUMBER, LP_PERCENT } lp_quantity;

/* Leaves *value alone if the text is NULL. Times are in nanoseconds, sizes in bytes. */
gboolean lp_parse_quantity(const char *option, const char *text, lp_quantity quantity, double least,
                           double *value, GError **error);

/* The format of that name; "table" for NULL. */
const lp_format *lp_parse_format(const char *name, GError **error);

/* The values of a repeated option as one comma-separated list, or NULL. */
char *lp_join_values(char **values);

#define LP_USAGE_ERROR(error, ...)                                                                 \
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, __VA_ARGS__)
