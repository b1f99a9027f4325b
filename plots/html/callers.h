/* Who calls whom, for the page's view of a function. */
#pragma once

#include "analysis/base/table.h"

#include <jansson.h>

/* {functions: [[name, module]], edges: [[caller, callee, percent]], isCut} from a table of
 * lp_tree_run. The edges are the heaviest, and hold indexes into `functions`. Their shares include
 * all that the callee calls, and count a recursion once. */
json_t *lp_html_callers(const lp_table *tree);
