/* Code that has no file is recorded by its name. */
#pragma once

#include "recording/writer.h"

#define LP_NAME_OFFSET_BITS 53

/* Puts an LP_SYMBOL record. Returns its offset, which is above 0 and the same in every rank. */
static inline uint64_t lp_put_name(lp_writer *writer, const char *name)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, name, -1);
    hash[LP_NAME_OFFSET_BITS / 4] = '\0';
    lp_symbol_record symbol = {g_ascii_strtoull(hash, NULL, 16) + 1, name};
    lp_writer_put(writer, LP_SYMBOL, &symbol);
    return symbol.offset;
}
