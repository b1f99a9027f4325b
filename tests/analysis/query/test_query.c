#include "tests/analysis/recordings.h"

#include <unistd.h>

static const char *const keys[] = {"function", "symbol", "line",    "file",    "module", "address",
                                   "thread",   "tid",    "process", "command", "host",   "cpu",
                                   "core",     "l3",     "numa",    "package", "loop"};

/* Threads 1 to 4 in two processes, CPUs 0 to 7 without an L3, and modules 2 and 3. */
static lp_writer *start_node(const char *name, const char *host)
{
    lp_writer *writer = start_recording(name, host);
    for (unsigned i = 0; i < 4; i++)
        lp_writer_put(
            writer, LP_THREAD,
            &(lp_thread_record){
                .id = 1 + i, i / 2, 100 + i / 2 * 2, 100 + i, i % 2, i < 2 ? "solver" : "post(1)"});
    for (int i = 0; i < 8; i++)
        lp_writer_put(writer, LP_CPU, &(lp_cpu_record){i, i / 2, -1, i / 4, 0, 0});
    lp_writer_put(writer, LP_MODULE, &(lp_module_record){.id = 2, .path = "/none/lib/libm.so.6"});
    lp_writer_put(writer, LP_MODULE, &(lp_module_record){.id = 3, .path = "[kernel]"});
    return writer;
}

static double column_sum(const lp_table *table, const char *column)
{
    double sum = 0;
    for (unsigned row = 0; row < table->rows->len; row++)
        sum += number_at(table, row, column);
    return sum;
}

static void rows_add_up_under_every_key_and_pair(void)
{
    enum { SAMPLES = 200 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double totals[EVENTS] = {0};
    const char *parts[][2] = {{"mixed/0.lprec", "node1"}, {"mixed/1.lprec", "node2"}};
    for (unsigned part = 0; part < 2; part++) {
        g_autoptr(lp_writer) writer = start_node(parts[part][0], parts[part][1]);
        put_count(writer, INSTRUCTIONS, 1, part ? 0.3 : 1);
        for (unsigned i = 0; i < SAMPLES; i++) {
            /* Thread 0, CPU 8 and module 0 are described nowhere. */
            lp_sample sample = {.event = i % EVENTS,
                                .thread = g_rand_int_range(random, 0, 5),
                                .cpu = g_rand_int_range(random, 0, 9),
                                .module = g_rand_int_range(random, 0, 4),
                                .offset = i % 7 ? offset_of(g_rand_int_range(random, 0, FUNCTIONS))
                                                : g_rand_int(random),
                                .weight = g_rand_int_range(random, 1, 1000000)};
            lp_writer_sample(writer, &sample);
            totals[sample.event] +=
                rint(sample.weight / (part && sample.event == INSTRUCTIONS ? 0.3 : 1));
        }
        end_part(writer, 2 * SECOND);
    }
    g_autoptr(lp_profile) profile = lp_profile_open(lp_test_scratch("mixed"), NULL);
    REQUIRE(profile);
    g_autoptr(GString) all = g_string_new("host");
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_string_append_printf(all, ",%s", keys[i]);
        for (size_t j = 0; j <= G_N_ELEMENTS(keys); j++) {
            g_autofree char *by =
                g_strjoin(",", keys[i], j < G_N_ELEMENTS(keys) ? keys[j] : all->str, NULL);
            g_autoptr(lp_table) table =
                lp_query_run(LP_WHOLE_RUN_OF(profile), &(lp_query){.by = by}, NULL);
            REQUIRE(table && table->rows->len > 1);
            CHECK(column_sum(table, "cycles") == totals[CYCLES] &&
                      column_sum(table, "instructions") == totals[INSTRUCTIONS] &&
                      column_sum(table, "cycles_samples") == SAMPLES &&
                      fabs(column_sum(table, "percent") - 100) < 1e-9,
                  "--by %s", by);
        }
    }
}

/* One sample on each CPU, of weight 2^CPU, so a sum of cycles says which were counted.
 *
 *   cpu       0        1        2         3       4        5        6     7
 *   code      solve_x  solve_y  exchange  output  solve_x  solve_y  libm  [kernel]
 *   tid       100      101      102       103     100      101      102   103      */
static void write_eight(void)
{
    g_autoptr(lp_writer) writer = start_node("eight/0.lprec", "node1");
    for (unsigned cpu = 0; cpu < 8; cpu++)
        lp_writer_sample(writer, &(lp_sample){.thread = 1 + cpu % 4,
                                              .cpu = cpu,
                                              .module = cpu < 6 ? OWN_MODULE : cpu - 4,
                                              .offset = offset_of(cpu % FUNCTIONS),
                                              .weight = 1 << cpu});
    end_part(writer, 2 * SECOND);
}

static void where_takes_globs_and_ranges(void)
{
    const struct {
        char *where[4];
        unsigned cpus;
    } cases[] = {
        {{"function=solve_x"}, 0x11},
        {{"function=solve"}, 0},
        {{"function=solve*"}, 0x33},
        {{"symbol=solve_[y-z]"}, 0x22},
        {{" Function = SOLVE_? "}, 0x33},
        {{"function=output", "function=exchange"}, 0x0c},
        {{"function=solve_x", "numa=1", "function=solve_y"}, 0x30},
        {{"module=libm*"}, 0x40},
        {{"module=lib/libm.so.6"}, 0x40},
        {{"module=m.so.6"}, 0},
        {{"module=[kernel]"}, 0x80},
        {{"command=post"}, 0xcc},
        {{"host=node?"}, 0xff},
        {{"cpu=0-2,7"}, 0x87},
        {{"cpu= 1 - 2 , 4"}, 0x16},
        {{"cpu=5-"}, 0xe0},
        {{"core=1"}, 0x0c},
        {{"thread=1", "process=102"}, 0x88},
        {{"tid=*"}, 0xff},
        {{"l3=0"}, 0},
        {{"address=0x1-FFFFFFFFFFFF"}, 0x3f},
    };
    write_eight();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_table) table =
            ask("eight", (lp_query){.by = "cpu", cases[i].where, NULL}, NULL);
        REQUIRE(table);
        unsigned cpus = column_sum(table, "cycles");
        CHECK(cpus == cases[i].cpus, "%s gives %#x", cases[i].where[0], cpus);
        CHECK_NEAR(column_sum(table, "percent"), 100.0 * cases[i].cpus / 0xff, 1e-9);
    }
}

static void rows_sort_by_any_columns(void)
{
    const char *cases[][2] = {
        {NULL, "76543210"},        {"cpu", "01234567"},
        {"-cpu", "76543210"},      {"+cycles", "01234567"},
        {"tid", "40516273"},       {" TID , cpu ", "04152637"},
        {"-numa,cpu", "45670123"}, {"function", "76234051"},
        {"ipc", "76543210"},       {"cycles-samples,+percent", "01234567"},
    };
    write_eight();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_table) table =
            ask("eight", (lp_query){.by = "cpu,numa,tid,function", NULL, cases[i][0]}, NULL);
        REQUIRE(table && table->rows->len == 8);
        char order[9] = "";
        for (unsigned row = 0; row < 8; row++)
            order[row] = '0' + (int)number_at(table, row, "cpu");
        CHECK_TEXT(order, cases[i][1]);
    }
}

static void empty_cells_sort_last_either_way(void)
{
    write_eight();
    for (unsigned descending = 0; descending < 2; descending++) {
        g_autoptr(lp_table) table = ask(
            "eight", (lp_query){.by = "address", NULL, descending ? "-address" : "address"}, NULL);
        REQUIRE(table && table->rows->len == FUNCTIONS + 2);
        for (unsigned row = 1; row < FUNCTIONS; row++)
            CHECK_EQUAL(number_at(table, row, "address") < number_at(table, row - 1, "address"),
                        descending);
        CHECK_EQUAL(number_at(table, 4, "cycles") + number_at(table, 5, "cycles"), 0xc0);
    }
}

static void mistakes_are_named(void)
{
    const struct {
        char *by, *where, *sort, *message;
    } cases[] = {
        {"fuction", NULL, NULL, "unknown key 'fuction'"},
        {"cpu,", NULL, NULL, "unknown key ''"},
        {"cpu", "solve", NULL, "KEY=VALUE"},
        {"cpu", "kore=1", NULL, "unknown key 'kore'"},
        {"cpu", "cpu=3-1", NULL, "rising ranges"},
        {"cpu", "cpu=", NULL, "rising ranges"},
        {"cpu", "cpu=1,,2", NULL, "not '1,,2'"},
        {"cpu", "cpu=-1", NULL, "not '-1'"},
        {"cpu", "address=main", NULL, "0x1200-0x1280"},
        {"cpu", NULL, "cycels", "cannot sort by 'cycels'"},
        {"cpu", NULL, "", "cannot sort by ''"},
    };
    write_eight();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        lp_query query = {.by = cases[i].by, (char *[]){cases[i].where, NULL}, cases[i].sort};
        CHECK(!ask("eight", query, &error), "row %zu is answered", i);
        CHECK_CONTAINS(MESSAGE(error), cases[i].message);
        CHECK(g_error_matches(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_USAGE), "row %zu", i);
    }
}

static void a_cut_file_is_reported_with_a_warning(void)
{
    const char *path = lp_test_scratch("eight/1.lprec");
    const struct {
        gboolean keep_first; /* chunk */
        off_t more_bytes;
        const char *warning;
    } cuts[] = {
        {TRUE, 10, "1.lprec is cut or damaged (10 bytes unreadable)"},
        {TRUE, 0, "1.lprec is incomplete: it ends after 2.0 s"},
        {FALSE, 30, "Warning: left out: "},
    };
    write_eight();
    for (size_t i = 0; i < G_N_ELEMENTS(cuts); i++) {
        g_autoptr(lp_writer) writer = start_node("eight/1.lprec", "node2");
        lp_writer_sample(writer, &(lp_sample){.weight = 0x100});
        struct stat first;
        REQUIRE(lp_writer_flush(writer, 3 * SECOND, NULL) && stat(path, &first) == 0);
        lp_writer_sample(writer, &(lp_sample){.weight = 0x200});
        end_part(writer, 4 * SECOND);
        REQUIRE(truncate(path, cuts[i].keep_first * first.st_size + cuts[i].more_bytes) == 0);

        g_autoptr(lp_table) table = ask("eight", (lp_query){.by = "host"}, NULL);
        remove(path);
        REQUIRE(table && lp_notes_count(table->notes));
        CHECK_EQUAL(column_sum(table, "cycles"), cuts[i].keep_first ? 0x1ff : 0xff);
        CHECK_CONTAINS(lp_notes_at(table->notes, 0)->sentence, cuts[i].warning);
    }
}

TEST_MAIN(TEST(rows_add_up_under_every_key_and_pair), TEST(where_takes_globs_and_ranges),
          TEST(rows_sort_by_any_columns), TEST(empty_cells_sort_last_either_way),
          TEST(mistakes_are_named), TEST(a_cut_file_is_reported_with_a_warning))
