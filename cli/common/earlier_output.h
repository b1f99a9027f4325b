/* Tells an earlier output, which a command may replace, from a file of the user's. It goes by
 * content, so that it also holds for copies and for what older releases wrote. */
#pragma once

#include <glib.h>

typedef enum { LP_STAT_TABLE, LP_EXPORTED_PROFILE } lp_output_kind;

/* Whether nothing of the user's is lost: it is missing, empty, no regular file, or an output of
 * that kind in any of its formats. */
gboolean lp_may_replace(const char *path, lp_output_kind kind);

/* Says why `path` is not replaced, and what to do. */
void lp_refuse_to_replace(const char *path, lp_output_kind kind, GError **error);

/* From counts.csv to counts-JOB.csv, or to counts-JOB-2.csv if that exists. */
char *lp_name_beside(const char *path, const char *job);
