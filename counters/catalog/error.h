#pragma once

#include <glib.h>

#define LP_COUNTER_ERROR g_quark_from_static_string("lp-counter")

enum {
    LP_COUNTER_ERROR_USAGE,   /* wrong on any machine: a misspelt name, a bad formula */
    LP_COUNTER_ERROR_ABSENT,  /* this machine cannot count it */
    LP_COUNTER_ERROR_REFUSED, /* permissions or limits forbid it */
};
