#include "analysis/sources/loop_syntax.h"
#include "analysis/sources/source_text.h"
#include "tests/unit.h"

/* `loops` has "FIRST-LAST" for each, after "DIRECTIVE:" if it has one, and with "s" if shared. */
typedef struct {
    const char *file, *text, *loops;
} example;

static void check_examples(const example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GPtrArray) lines = lp_split_source(examples[i].text, strlen(examples[i].text));
        g_autoptr(GArray) found = lp_find_loop_statements(examples[i].file, lines);
        g_autoptr(GString) got = g_string_new(NULL);

        for (unsigned j = 0; j < found->len; j++) {
            lp_loop_statement loop = g_array_index(found, lp_loop_statement, j);
            if (loop.directive_line != loop.first_line)
                g_string_append_printf(got, "%u:", loop.directive_line);
            g_string_append_printf(got, "%u-%u%s ", loop.first_line, loop.last_line,
                                   loop.is_shared ? "s" : "");
        }
        CHECK(g_str_equal(g_strchomp(got->str), examples[i].loops), "%s: got \"%s\", wanted \"%s\"",
              examples[i].text, got->str, examples[i].loops);
    }
}

static void c_loops_end_with_their_body(void)
{
    static const example examples[] = {
        {"a.c", "for (;;)\n for (;;) {\n f();\n }\ng();", "1-4 2-4"},
        {"a.c", "while (a)\n if (b)\n f();\n else if (c)\n g();\n else\n h();\ni();", "1-7"},
        {"a.c", "if (a)\n for (;;)\n f();\nelse\n g();", "2-3"},
        {"a.c", "do {\n f();\n} while (a);\nwhile (b)\n ;", "1-3 4-5"},
        {"a.c", "for (;;)\n switch (a) {\n case 1: f();\n }\ng();", "1-4"},
        {"a.c", "for (;;) { // }\n f(\"}\", '}');\n /* for (;;) { */\n}", "1-4"},
        {"a.c", "#define EACH \\\n for (;;) {\nformat(1);", ""},
        {"a.c", "for (;;) {\n#if A\n if (a) {\n#else\n if (b) {\n#endif\n }\n}\nf();", "1-8"},
        {"vector", "for (auto x : {1, 2})\n f([] {\n g();\n });\nh();", "1-4"},
        {"a.cpp", "for (;;)\n if constexpr (a) {\n } else {\n }\nf();", "1-4"},
        {"a.c", "#ifdef A\n#pragma omp parallel for \\\n private(i)\n#endif\nfor (;;)\n f();",
         "2:5-6s"},
        {"a.c", "#pragma omp simd\nfor (;;)\n f();", "1:2-3"},
        {"a.c", "#pragma omp parallel\n{\nfor (;;)\n f();\n}", "3-4"},
        {"a.c", "} ) for (;;) {\n while (\n do", ""},
        {"a.go", "for (a) {\n}", ""},
    };

    check_examples(examples, G_N_ELEMENTS(examples));
}

static void fortran_loops_end_at_their_end_or_label(void)
{
    static const example examples[] = {
        {"a.f90", "DO j=1,n\n do while (a)\n end do\nENDDO", "1-4 2-3"},
        {"a.F90", "rows: do\n done = 1\n do = 2\n do(1) = 3\nend do rows", "1-5"},
        {"a.f90", "double precision x\ndo i=1,n; x=1; end do ! do", "2-2"},
        {"a.f90", "!$OMP DO\ndo j=1,n\n!$omp simd\ndo i=1,n\nenddo\nenddo", "1:2-6s 3:4-5"},
        {"a.f90", "!$omp end do\ndo j=1,n\nenddo", "2-3"},
        {"a.f", "C$OMP PARALLEL DO\n      DO 10 J=1,N\n      DO10I=1,N\nC     DO NOT\n   10 A=1",
         "1:2-5s 3-5"},
        {"a.f", "      DO 20, J=1,N\n   10 A=1\n*     DO NOT\n   20 END DO\n      B=1", "1-4"},
        {"a.f90", "end do\ndo i=1,n", ""},
    };

    check_examples(examples, G_N_ELEMENTS(examples));
}

TEST_MAIN(TEST(c_loops_end_with_their_body), TEST(fortran_loops_end_at_their_end_or_label))
