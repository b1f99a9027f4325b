/* Which files a report folder gets, with a stand-in for gnuplot or with none. */
#include "tests/plots/folders.h"
#include "tests/plots/profiles.h"
#include "tests/unit.h"

#include <sys/stat.h>

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void check_files(const char *dir, const char *wanted)
{
    g_autoptr(GDir) folder = g_dir_open(dir, 0, NULL);
    REQUIRE(folder);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(folder));)
        if (!g_str_equal(name, ".report.lastprof"))
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, by_name);
    g_ptr_array_add(names, NULL);
    g_autofree char *listing = g_strjoinv(" ", (char **)names->pdata);
    CHECK_TEXT(listing, wanted);
}

/* Returns the warnings. `gnuplot` is a shell script, or NULL. */
static char *write_with(const char *gnuplot, const profile *made, const char *dir)
{
    const char *program = lp_test_scratch("gnuplot");
    g_file_set_contents(program, gnuplot ? gnuplot : "", -1, NULL);
    chmod(program, gnuplot ? 0700 : 0600);
    g_setenv("PATH", lp_test_scratch(gnuplot ? "" : "nowhere"), TRUE);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    CHECK(write_figures(&made->report, dir, warnings, NULL), "cannot write %s", dir);
    g_ptr_array_add(warnings, NULL);
    return g_strjoinv("\n", (char **)warnings->pdata);
}

static profile *full_profile(void)
{
    profile *made = profile_new();
    profile_add(made, (place){"f", "/f.c", 1, 100, 1, 5, 5});
    add_host(made->cores, "node", 1, 100, 1);
    return made;
}

static void scripts_are_written_without_gnuplot(void)
{
    g_autoptr(profile) made = full_profile();
    const char *dir = lp_test_scratch("new/report");
    g_autofree char *warning = write_with(NULL, made, dir);
    CHECK_CONTAINS(warning, "gnuplot is not on PATH");
    check_files(
        dir,
        "cores.csv cores.gp functions.csv functions.gp lines.csv lines.gp misses.gp source.gp");
    g_autoptr(GPtrArray) rows = lp_test_read_csv(lp_test_scratch("new/report/lines.csv"));
    REQUIRE(rows->len == 1);
    CHECK_TEXT(g_hash_table_lookup(rows->pdata[0], "file"), "/f.c");
    lp_figures_remove(dir);
    CHECK(!g_file_test(dir, G_FILE_TEST_EXISTS), "the empty folder stays");
}

static void plots_without_data_are_left_out_and_removed(void)
{
    g_autoptr(profile) full = full_profile();
    g_autoptr(profile) stripped = profile_new();
    g_autoptr(profile) empty = profile_new();
    profile_add(stripped, (place){"[unknown]", NULL, NAN, 100, NAN, NAN, 0});
    const char *dir = lp_test_scratch("stale");
    g_free(write_with("#!/bin/sh\n: >lines.svg >stray.txt\n", full, dir));
    g_file_set_contents(lp_test_scratch("stale/mine.txt"), "", -1, NULL);
    g_free(write_with(NULL, stripped, dir));
    check_files(dir, "cores.csv functions.csv functions.gp lines.csv mine.txt");
    g_autofree char *warning = write_with(NULL, empty, dir);
    CHECK_TEXT(warning, "");
    check_files(dir, "cores.csv functions.csv lines.csv mine.txt");
    lp_figures_remove(dir);
    check_files(dir, "mine.txt");
}

static void a_failing_script_costs_only_its_plot(void)
{
    static const char gnuplot[] = "#!/bin/sh\n"
                                  "for script; do case $script in\n"
                                  "lines.gp) : >lines.svg; echo no such font >&2; exit 1;;\n"
                                  "*.gp) : >${script%.gp}.svg;;\n"
                                  "esac; done\n";
    g_autoptr(profile) made = full_profile();
    const char *dir = lp_test_scratch("failing");
    g_autofree char *warning = write_with(gnuplot, made, dir);
    CHECK_CONTAINS(warning, "gnuplot failed on lines.gp in");
    CHECK_CONTAINS(warning, "no such font");
    check_files(dir, "cores.csv cores.gp cores.svg functions.csv functions.gp functions.svg "
                     "lines.csv lines.gp misses.gp misses.svg source.gp source.svg");
}

static void a_folder_in_the_way_costs_only_its_name(void)
{
    g_autoptr(profile) made = full_profile();
    g_mkdir_with_parents(lp_test_scratch("taken/lines.csv"), 0700);
    g_autofree char *warning = write_with("#!/bin/sh\n", made, lp_test_scratch("taken"));
    CHECK_CONTAINS(warning, ": lines.csv. Written instead: lines-lastprof.csv.");

    g_autofree char *script = NULL;
    g_file_get_contents(lp_test_scratch("taken/source.gp"), &script, NULL, NULL);
    CHECK_CONTAINS(script, "csv = 'lines-lastprof.csv'");
}

static void an_unwritable_folder_is_an_error(void)
{
    g_autoptr(profile) made = full_profile();
    g_autoptr(GError) error = NULL;
    CHECK(!write_figures(&made->report, "/dev/null/report", NULL, &error), "written");
    CHECK_TEXT(MESSAGE(error), "cannot create /dev/null/report: Not a directory");
}

TEST_MAIN(TEST(scripts_are_written_without_gnuplot),
          TEST(plots_without_data_are_left_out_and_removed),
          TEST(a_failing_script_costs_only_its_plot), TEST(a_folder_in_the_way_costs_only_its_name),
          TEST(an_unwritable_folder_is_an_error))
