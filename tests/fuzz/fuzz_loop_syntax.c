/* The input is a source, which is read as C and as both forms of Fortran. */
#include "analysis/sources/loop_syntax.h"
#include "analysis/sources/source_text.h"
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"a.c", "a.f90", "a.f"};
    g_autoptr(GPtrArray) lines = lp_split_source((const char *)data, size);

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GArray) found = lp_find_loop_statements(names[i], lines);

        for (unsigned j = 0; j < found->len; j++) {
            lp_loop_statement loop = g_array_index(found, lp_loop_statement, j);
            g_assert_cmpuint(loop.directive_line, <=, loop.first_line);
            g_assert_cmpuint(loop.first_line, <=, loop.last_line);
            g_assert_cmpuint(loop.last_line, <=, lines->len);
        }
    }
    return 0;
}
