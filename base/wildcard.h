/* The patterns in lastprof's own tables of names. They are tried on every instruction and symbol,
 * and on a part of a string, which fnmatch and GLib could match only in a copy. */
#pragma once

#include <glib.h>

/* Whether the first `length` bytes of `name` match. The pattern ends at a space or a NUL, and a
 * final '*' stands for any rest. */
static inline gboolean lp_wildcard_matches(const char *pattern, const char *name, size_t length)
{
    for (size_t i = 0; pattern[i] != '*'; i++) {
        if (pattern[i] == '\0' || pattern[i] == ' ')
            return i == length;
        if (i == length || pattern[i] != name[i])
            return FALSE;
    }
    return TRUE;
}
