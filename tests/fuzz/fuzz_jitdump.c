/* The input is a jitdump file. Read whole or in pieces, it must name the same code. */
#include "sampling/process/jitdump.h"
#include "tests/fuzz/support.h"

static void compare_at(lp_jitdump *whole, lp_jitdump *pieces, uint64_t address, uint64_t time_ns)
{
    const lp_jit_code *code = lp_jitdump_find(whole, address, time_ns);
    const lp_jit_code *again = lp_jitdump_find(pieces, address, time_ns);
    g_assert_cmpstr(code ? code->name : NULL, ==, again ? again->name : NULL);
    if (!code || !again)
        return;
    g_assert_true(code->start <= address && address < code->end);

    const lp_jit_line *line = lp_jit_line_at(code, address);
    const lp_jit_line *line_again = lp_jit_line_at(again, address);
    g_assert_cmpstr(line ? line->file : NULL, ==, line_again ? line_again->file : NULL);
    if (line)
        g_assert_cmpuint(line->offset, <=, address - code->start);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(lp_jitdump) whole = lp_jitdump_new(), pieces = lp_jitdump_new();
    gboolean is_sound = TRUE;
    for (size_t at = 0, step = 1 + size % 13; at < size; at += step)
        is_sound = lp_jitdump_read(pieces, data + at, MIN(step, size - at), size);
    g_assert_cmpint(lp_jitdump_read(whole, data, size, size), ==, is_sound);

    /* Any eight bytes of it may be an address. */
    for (size_t at = 0; at + sizeof(uint64_t) <= size; at++) {
        uint64_t address;
        memcpy(&address, data + at, sizeof address);
        compare_at(whole, pieces, address, at);
    }
    return 0;
}
