/* One file that the user has named. The caller decides whether it may be replaced. */
#pragma once

#include "analysis/model/profile.h"

/* Fails if `path` is something that questions about the profile have read: a file of the
 * recording, a binary or a source. */
gboolean lp_check_not_input(const char *path, const lp_profile *profile, GError **error);

/* Such as /dev/stdout. Its file is added to, and never replaced. */
gboolean lp_is_descriptor_name(const char *path);

/* The file is as before if this fails. It is no more readable than before, nor than
 * plots/files/disclosure.h allows. A link is followed; a pipe, a device or /dev/stdout is written
 * to. */
gboolean lp_replace_named_file(const char *path, GBytes *content, const lp_profile *profile,
                               GError **error);
