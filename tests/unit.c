#include "tests/unit.h"

#include <CUnit/Basic.h>
#include <ftw.h>
#include <math.h>
#include <stdio.h>

static gboolean skipped;
static char *scratch;
static GPtrArray *paths;

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *position)
{
    return remove(path);
}

int lp_test_main(const char *suite, const lp_test *tests, size_t count)
{
    paths = g_ptr_array_new_with_free_func(g_free);
    CU_initialize_registry();
    CU_pSuite added = CU_add_suite(suite, NULL, NULL);
    for (size_t i = 0; i < count; i++)
        CU_add_test(added, tests[i].name, tests[i].run);
    CU_basic_set_mode(CU_BRM_VERBOSE);
    CU_basic_run_tests();
    unsigned failures = CU_get_number_of_failures();
    CU_cleanup_registry();
    if (scratch)
        nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failures ? 1 : skipped ? 77 : 0;
}

void lp_test_skip(const char *reason)
{
    printf("skipped: %s\n", reason);
    skipped = TRUE;
    if (g_getenv("CI"))
        CHECK(FALSE, "a test may not skip in CI: %s", reason);
}

static const char *keep(char *path)
{
    g_ptr_array_add(paths, path);
    return path;
}

const char *lp_test_scratch(const char *name)
{
    if (!scratch)
        scratch = g_dir_make_tmp("lastprof-test-XXXXXX", NULL);
    return keep(g_build_filename(scratch, name, NULL));
}

const char *lp_test_shared(const char *name)
{
    const char *path = keep(g_build_filename(LP_SOURCE_DIR, "../shared/data", name, NULL));
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return path;
    lp_test_skip("the reference data in ../shared/data is absent");
    return NULL;
}

GPtrArray *lp_test_read_csv(const char *path)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL)) {
        CHECK(FALSE, "cannot read %s", path);
        return rows;
    }
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    g_auto(GStrv) names = g_strsplit(g_strchomp(lines[0]), ",", -1);
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(g_strchomp(*line), ",", -1);
        GHashTable *row = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        for (size_t i = 0; names[i] && cells[i]; i++)
            g_hash_table_insert(row, g_strdup(names[i]), g_strdup(cells[i]));
        g_ptr_array_add(rows, row);
    }
    return rows;
}

void lp_test_check(gboolean passed, const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    CU_assertImplementation(passed, line, message, file, "", CU_FALSE);
}

void lp_test_check_text(const char *got, const char *wanted, gboolean whole, const char *file,
                        int line)
{
    gboolean passed = whole ? g_strcmp0(got, wanted) == 0 : got && strstr(got, wanted);
    lp_test_check(passed, file, line, "got \"%s\", wanted \"%s\"", got ? got : "(null)",
                  wanted ? wanted : "(null)");
}

void lp_test_check_near(double got, double wanted, double tolerance, const char *file, int line)
{
    lp_test_check(fabs(got - wanted) <= tolerance, file, line, "got %.15g, wanted %.15g within %g",
                  got, wanted, tolerance);
}
