/* What can be told of a source on this machine without reading it. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/stat.h>

enum { LP_MOST_SOURCE_BYTES = 32 << 20 };

/* For an absolute path without links. A binary can name any file as its source. */
gboolean lp_is_named_like_source(const char *path);

/* Whether a generator turns such a file into the text that is compiled, as yacc does. */
gboolean lp_is_generator_input(const char *path);

uint64_t lp_mtime_ns(const struct stat *status);
