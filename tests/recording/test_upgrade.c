/* The words and names here are those that lastprof 0.1.0 wrote. */
#include "tests/recording/parts.h"

#define CACHES(first, last)                                                                        \
    "_sim columns are simulated by Callgrind (L1D " first ", last level " last                     \
    "; no prefetching, a simple branch predictor)."

static lp_part *read_back(lp_writer *writer)
{
    end_part(writer, 2 * SECOND);
    lp_writer_close(writer);
    return lp_part_open(lp_test_scratch("0.lprec"), NULL);
}

static lp_writer *start(void)
{
    return start_part(lp_test_scratch("0.lprec"), "node", G_MAXUINT64);
}

static void put_exact_event(lp_writer *writer, uint64_t id, const char *column)
{
    lp_writer_put(writer, LP_EVENT,
                  &(lp_event_record){.id = id, .column = column, .source = LP_EXACT});
}

static void notes_get_a_kind_and_a_severity(void)
{
    static const struct {
        lp_note_record written, read;
    } notes[] = {
        {{0, "All is well.", 0, 0}, {0, "All is well.", LP_ON_ANYTHING, LP_REMARK}},
        {{1, "Warning: the launcher failed.", 0, 0},
         {1, "Warning: the launcher failed.", LP_ON_ANYTHING, LP_WARNING}},
        {{2, "Warning: Python functions are not named after the call.", 0, 0},
         {2, "Warning: Python functions are not named after the call.", LP_ON_UNNAMED_SCRIPTS,
          LP_WARNING}},
        /* A newer note's words decide nothing. */
        {{3, "Warning: region 'functions are not named'.", LP_ON_REGIONS, LP_REMARK},
         {3, "Warning: region 'functions are not named'.", LP_ON_REGIONS, LP_REMARK}},
    };
    lp_writer *writer = start();
    for (size_t i = 0; i < G_N_ELEMENTS(notes); i++)
        lp_writer_put(writer, LP_NOTE, &notes[i].written);
    g_autoptr(lp_part) part = read_back(writer);
    REQUIRE(part);

    for (uint64_t i = 0; i < G_N_ELEMENTS(notes); i++) {
        const lp_note_record *note = lp_records_find(part->records, LP_NOTE, &i);
        REQUIRE(note);
        CHECK_TEXT(note->text, notes[i].read.text);
        CHECK_EQUAL(note->kind, notes[i].read.kind);
        CHECK_EQUAL(note->severity, notes[i].read.severity);
    }
}

static void simulated_caches_become_numbers(void)
{
    static const struct {
        const char *note;
        double first_bytes, last_bytes;
    } cases[] = {
        {CACHES("32.0 KiB", "32.0 MiB"), 32 << 10, 32 << 20},
        {CACHES("48.0\u00a0KiB", "1.5\u00a0GiB"), 48 << 10, 3 << 29},
        {CACHES("Valgrind's default", "512.0 KiB"), 0, 512 << 10},
        {CACHES("512 bytes", "Valgrind's default"), 512, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        lp_writer *writer = start();
        put_exact_event(writer, 0, "llc_misses_sim");
        lp_writer_put(writer, LP_NOTE, &(lp_note_record){.text = cases[i].note});
        g_autoptr(lp_part) part = read_back(writer);
        REQUIRE(part);

        const lp_event_record *event = lp_records_find(part->records, LP_EVENT, &(uint64_t){0});
        REQUIRE(event);
        CHECK_EQUAL(event->first_cache_bytes, cases[i].first_bytes);
        CHECK_EQUAL(event->last_cache_bytes, cases[i].last_bytes);
    }
}

static void columns_get_a_role_and_a_provenance(void)
{
    lp_writer *writer = start();
    put_exact_event(writer, 0, "instructions_sim");
    put_exact_event(writer, 1, "region_calls");
    lp_writer_put(writer, LP_EVENT, &(lp_event_record){.id = 2, .column = "region_faults"});
    lp_writer_put(writer, LP_METRIC, &(lp_metric_record){.id = 0, .column = "ipc_est"});
    lp_writer_put(writer, LP_METRIC, &(lp_metric_record){.id = 1, .column = "gflops_est"});
    g_autoptr(lp_part) part = read_back(writer);
    REQUIRE(part);

    const lp_event_record **events = (void *)lp_records_all(part->records, LP_EVENT)->pdata;
    for (unsigned i = 0; i < 3; i++) {
        CHECK_TEXT(events[i]->role, events[i]->id == 0 ? "instructions" : NULL);
        CHECK_EQUAL(events[i]->provenance, events[i]->id == 0 ? LP_BY_SIMULATION : 0);
        CHECK_EQUAL(events[i]->traits, events[i]->id == 1 ? LP_OF_REGIONS : 0);
    }

    const lp_metric_record **metrics = (void *)lp_records_all(part->records, LP_METRIC)->pdata;
    for (unsigned i = 0; i < 2; i++) {
        CHECK_TEXT(metrics[i]->role, metrics[i]->id == 0 ? "ipc" : NULL);
        CHECK_EQUAL(metrics[i]->provenance, metrics[i]->id == 0 ? LP_BY_MODEL : 0);
    }
}

static void a_users_metric_stays_the_users(void)
{
    lp_writer *writer = start();
    lp_writer_put(writer, LP_METRIC, &(lp_metric_record){.column = "cycles_est"});
    g_autoptr(lp_part) part = read_back(writer);
    REQUIRE(part);

    const lp_metric_record *metric = lp_records_find(part->records, LP_METRIC, &(uint64_t){0});
    REQUIRE(metric);
    CHECK_TEXT(metric->role, NULL);
    CHECK_EQUAL(metric->provenance, 0);
}

TEST_MAIN(TEST(a_users_metric_stays_the_users), TEST(notes_get_a_kind_and_a_severity),
          TEST(simulated_caches_become_numbers), TEST(columns_get_a_role_and_a_provenance))
