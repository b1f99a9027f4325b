/* The steps, ranks and threads that the page lets its reader choose, each with its own tables and
 * flame graph. Two queries serve them all, however many there are. */
#pragma once

#include "analysis/summary/report.h"

#include <jansson.h>

/* {choices: [{name, kind, step, command, packed}], leftOut: {kind: whether some of that kind are}}.
 * `packed` is {functions, lines, modules, flame} as from lp_html_pack, with shares of the choice's
 * own total. NULL on error. */
json_t *lp_html_selections(const lp_report *report, GError **error);
