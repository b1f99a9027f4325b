/* The domain of this folder's errors. */
#pragma once

#include <glib.h>

#define LP_TOPOLOGY_ERROR g_quark_from_static_string("lp-topology")
