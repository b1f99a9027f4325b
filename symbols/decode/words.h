/* The lists of mnemonics in the decoders' tables. */
#pragma once

#include "base/wildcard.h"

#include <string.h>

/* Whether the first `length` bytes are one of the space-separated words, in which a last * stands
 * for any end. */
static inline gboolean lp_starts_with_one_of(const char *text, size_t length, const char *words)
{
    for (const char *word = words; *word; word += *word == ' ') {
        if (lp_wildcard_matches(word, text, length))
            return TRUE;
        while (*word && *word != ' ')
            word++;
    }
    return FALSE;
}

static inline gboolean lp_is_one_of(const char *word, const char *words)
{
    return lp_starts_with_one_of(word, strlen(word), words);
}
