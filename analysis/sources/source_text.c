#include "analysis/sources/source_text.h"

enum { TAB_WIDTH = 8, CONTROL_PICTURES = 0x2400, REPLACEMENT = 0xfffd, BYTE_ORDER_MARK = 0xfeff };

static char *shown_line(const char *at, const char *end)
{
    gboolean is_utf8 = g_utf8_validate(at, end - at, NULL);
    GString *line = g_string_sized_new(end - at);
    for (unsigned column = 0; at < end; at = is_utf8 ? g_utf8_next_char(at) : at + 1) {
        gunichar c = is_utf8 ? g_utf8_get_char(at) : (unsigned char)*at;
        if (c == '\t') {
            do
                g_string_append_c(line, ' ');
            while (++column % TAB_WIDTH);
        } else if (c != BYTE_ORDER_MARK) {
            g_string_append_unichar(line, c < ' '                ? CONTROL_PICTURES + c
                                          : g_unichar_iscntrl(c) ? REPLACEMENT
                                                                 : c);
            column += g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
        }
    }
    return g_strchomp(g_string_free(line, FALSE));
}

GPtrArray *lp_split_source(const char *bytes, size_t size)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (size_t start = 0, end = 0; start < size; start = ++end) {
        while (end < size && bytes[end] != '\n' && bytes[end] != '\r')
            end++;
        g_ptr_array_add(lines, shown_line(bytes + start, bytes + end));
        if (end + 1 < size && bytes[end] == '\r' && bytes[end + 1] == '\n')
            end++;
    }
    return lines;
}
