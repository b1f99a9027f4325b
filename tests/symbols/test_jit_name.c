#include "symbols/jit_name.h"
#include "tests/unit.h"

static void each_runtimes_form_gives_a_function_and_a_file(void)
{
    static const struct {
        const char *name;
        unsigned outward;
        const char *function, *file;
        gboolean is_inlined;
    } cases[] = {
        {"py::Grid.sweep:/a b/c:d.py", 0, "Grid.sweep", "/a b/c:d.py", FALSE},
        {"py::<module>:<frozen os>", 0, "<module>", "<frozen os>", FALSE},
        {"py::bare", 0, "bare", "", FALSE},
        {"JS:*three /a b/c.js:2:15", 0, "three", "/a b/c.js", FALSE},
        {"JS:*'three /c.js:2:15", 0, "three", "/c.js", FALSE},
        {"LazyCompile:~three /c.js:2", 0, "three", "/c.js", FALSE},
        {"JS:^get size node:internal/util:10:3", 0, "get size", "node:internal/util", FALSE},
        {"JS:+ file:///a%20b/c.mjs:1:1", 0, "(anonymous)", "/a b/c.mjs", FALSE},
        {"JS:", 0, "(anonymous)", "", FALSE},
        {"A.inner <- B.middle <- C.outer", 0, "A.inner", "", TRUE},
        {"A.inner <- B.middle <- C.outer", 1, "B.middle", "", TRUE},
        {"A.inner <- B.middle <- C.outer", 2, "C.outer", "", FALSE},
        {"A.inner <- B.middle <- C.outer", 9, "C.outer", "", FALSE},
        {"RegExp:a b", 0, "RegExp:a b", "", FALSE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        lp_jit_name parsed = lp_parse_jit_name(cases[i].name, cases[i].outward);
        CHECK_TEXT(parsed.function, cases[i].function);
        CHECK_TEXT(parsed.file ? parsed.file : "", cases[i].file);
        CHECK_EQUAL(parsed.is_inlined, cases[i].is_inlined);
        g_free(parsed.function);
        g_free(parsed.file);
    }
}

static void the_symbol_is_the_outermost_function(void)
{
    CHECK_TEXT(lp_jit_symbol("A.inner <- B.middle <- C.outer"), "C.outer");
    CHECK_TEXT(lp_jit_symbol("JS:*three /c.js:2:15"), "JS:*three /c.js:2:15");
}

TEST_MAIN(TEST(each_runtimes_form_gives_a_function_and_a_file),
          TEST(the_symbol_is_the_outermost_function))
