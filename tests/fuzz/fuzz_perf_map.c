/* The input is a perf map. Read whole or in pieces, it must name the same code. */
#include "sampling/process/perf_map.h"
#include "symbols/base/jit_name.h"
#include "tests/fuzz/support.h"

static void parse_name(const char *name)
{
    g_assert_true(g_str_has_suffix(name, lp_jit_symbol(name)));
    gboolean is_inlined = TRUE;
    for (unsigned outward = 0; is_inlined; outward++) {
        lp_jit_name parsed = lp_parse_jit_name(name, outward);
        g_assert_nonnull(parsed.function);
        g_assert_cmpuint(outward, <=, strlen(name));
        is_inlined = parsed.is_inlined;
        g_free(parsed.function);
        g_free(parsed.file);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *bytes = (const char *)data;
    g_autoptr(lp_perf_map) whole = lp_perf_map_new(), pieces = lp_perf_map_new();
    unsigned malformed = 0;
    for (size_t at = 0, step = 1 + size % 13; at < size; at += step)
        malformed += lp_perf_map_read(pieces, bytes + at, MIN(step, size - at));
    g_assert_cmpuint(lp_perf_map_read(whole, bytes, size), ==, malformed);

    g_autofree char *text = g_strndup(bytes, size);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        uint64_t address = g_ascii_strtoull(line, NULL, 16);
        const lp_jit_code *code = lp_perf_map_find(whole, address);
        const lp_jit_code *again = lp_perf_map_find(pieces, address);
        g_assert_cmpstr(code ? code->name : NULL, ==, again ? again->name : NULL);
        if (!code)
            continue;
        g_assert_true(code->start <= address && address < code->end);
        parse_name(code->name);
    }
    return 0;
}
