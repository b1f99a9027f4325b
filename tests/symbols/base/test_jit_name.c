#include "symbols/base/jit_name.h"
#include "tests/unit.h"

static void each_runtimes_form_gives_a_function_and_a_file(void)
{
    static const struct {
        const char *name;
        const char *function, *file;
        unsigned outward;
        gboolean is_inlined;
    } cases[] = {
        {"py::Grid.sweep:/a b/c:d.py", "Grid.sweep", "/a b/c:d.py", 0, FALSE},
        {"py::<module>:<frozen os>", "<module>", "<frozen os>", 0, FALSE},
        {"py::bare", "bare", "", 0, FALSE},
        {"JS:*three /a b/c.js:2:15", "three", "/a b/c.js", 0, FALSE},
        {"JS:*'three /c.js:2:15", "three", "/c.js", 0, FALSE},
        {"LazyCompile:~three /c.js:2", "three", "/c.js", 0, FALSE},
        {"JS:^get size node:internal/util:10:3", "get size", "node:internal/util", 0, FALSE},
        {"JS:+ file:///a%20b/c.mjs:1:1", "(anonymous)", "/a b/c.mjs", 0, FALSE},
        {"JS:", "(anonymous)", "", 0, FALSE},
        {"A.inner <- B.middle <- C.outer", "A.inner", "", 0, TRUE},
        {"A.inner <- B.middle <- C.outer", "B.middle", "", 1, TRUE},
        {"A.inner <- B.middle <- C.outer", "C.outer", "", 2, FALSE},
        {"A.inner <- B.middle <- C.outer", "C.outer", "", 9, FALSE},
        {"julia_step_2!_417", "step_2!", "", 0, FALSE},
        {"japi1_show_9", "show", "", 0, FALSE},
        {"julia_set", "julia_set", "", 0, FALSE},
        {"julia_set_up", "julia_set_up", "", 0, FALSE},
        {"RegExp:a b", "RegExp:a b", "", 0, FALSE},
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
