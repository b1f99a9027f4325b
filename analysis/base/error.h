/* The errors of questions to a recording. */
#pragma once

#include <glib.h>

#define LP_ANALYSIS_ERROR g_quark_from_static_string("lp-analysis")

enum {
    LP_ANALYSIS_ERROR_USAGE,
    LP_ANALYSIS_ERROR_FAILED,
    LP_ANALYSIS_ERROR_OTHER_VERSION, /* of a source than the one that was built */
};
