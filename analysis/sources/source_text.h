/* A source file's bytes as lines that are safe to show. */
#pragma once

#include <glib.h>

/* An array of UTF-8 strings; the first is line 1. Lines end as compilers have it: at LF, CRLF or
 * CR. A line that is not UTF-8 is Latin-1. Tabs become spaces, and control characters pictures. */
GPtrArray *lp_split_source(const char *bytes, size_t size);
