/* Whether a text has the checksum that a line table gives. */
#pragma once

#include "symbols/base/landmarks.h"

/* Also if only the ends of its lines differ, as in a checkout on another system. */
gboolean lp_source_has_md5(GBytes *text, const uint8_t *md5);
