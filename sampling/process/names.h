/* Code that has no file is recorded by its name. */
#pragma once

#include "recording/writer.h"

#define LP_NAME_OFFSET_BITS 53

/* Puts an LP_SYMBOL record. Returns its offset, which is above 0 and the same in every rank. */
static inline uint64_t lp_put_symbol(lp_writer *writer, lp_symbol_record symbol)
{
    g_autoptr(GString) key = g_string_new(symbol.name);
    if (symbol.function_file)
        g_string_append_printf(key, "\n%s", symbol.function_file);
    if (symbol.file)
        g_string_append_printf(key, "\n%s:%" G_GUINT64_FORMAT, symbol.file, symbol.line);

    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, key->str, -1);
    hash[LP_NAME_OFFSET_BITS / 4] = '\0';
    symbol.offset = g_ascii_strtoull(hash, NULL, 16) + 1;
    lp_writer_put(writer, LP_SYMBOL, &symbol);
    return symbol.offset;
}
