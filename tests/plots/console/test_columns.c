/* Reports go by what a recording says of its columns, whatever they are called. */
#include "analysis/diff/measures.h"
#include "analysis/summary/report.h"
#include "plots/console/summary.h"
#include "plots/tables/cell_text.h"
#include "tests/analysis/jobs.h"

static void put_exact(made_rank *r, lp_event_record event, uint64_t value)
{
    event.source = LP_EXACT;
    lp_writer_put(r->writer, LP_EVENT, &event);
    put_count(r->writer, event.id, value, 1);
    lp_writer_sample(r->writer, &(lp_sample){.event = event.id,
                                             .thread = 1,
                                             .module = OWN_MODULE,
                                             .offset = offset_of(0),
                                             .weight = value});
}

static char *summary_text(const lp_summary *summary)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    lp_summary_print(summary, FALSE, out);
    fclose(out);
    return text;
}

static void a_new_source_needs_no_report_code(void)
{
    made_rank r = {.job = "modelled"};
    start_rank(&r);
    spend(&r, (stint){.ms = 500});
    lp_event_record work = {.id = EVENTS, .column = "work", .role = "instructions"};
    lp_event_record stumbles = {.id = EVENTS + 1, .column = "stumbles", .role = "branch-misses"};
    work.provenance = stumbles.provenance = LP_BY_MODEL;
    put_exact(&r, work, 4000000);
    put_exact(&r, stumbles, 100000);
    lp_writer_put(r.writer, LP_METRIC,
                  &(lp_metric_record){0, "stumbling", "1000 * stumbles / work", NULL, 2,
                                      LP_BY_MODEL, "branch-mpki", FALSE});
    end_rank(&r, ENDED);
    told *t = tell("modelled");

    g_autofree char *text = summary_text(t->summary);
    CHECK_CONTAINS(text, "estimated MPKI: branch 25.00");
    CHECK_CONTAINS(text, "─── estimated MPKI ───");

    g_auto(lp_report) report = lp_report_of_summary(t->summary);
    CHECK_TEXT(report.misses[0].column, "stumbles");
    CHECK_TEXT(report.misses[0].label, "estimated branch misses");

    g_autoptr(GPtrArray) profiles = g_ptr_array_new();
    g_ptr_array_add(profiles, t->profile);
    g_ptr_array_add(profiles, t->profile);
    g_autoptr(lp_notes) notes = lp_notes_new();
    g_autoptr(GArray) measures = lp_shared_measures(&(lp_sides){profiles, 1}, NULL, notes, NULL);
    CHECK_TEXT(g_array_index(measures, lp_diff_measure, 0).column, "work");
    told_free(t);
}

static void a_label_changes_nothing_but_the_name(void)
{
    static const char *const labels[] = {"faults", "max_faults", "percent_pf", "seconds_pf", "pf"};
    made_rank r = {.job = "labelled"};
    start_rank(&r);
    spend(&r, (stint){.ms = 50});
    for (unsigned i = 0; i < G_N_ELEMENTS(labels); i++)
        put_exact(&r, (lp_event_record){.id = EVENTS + i, "page-faults", labels[i]}, 12345);
    end_rank(&r, ENDED);
    g_autoptr(lp_table) table = ask("labelled", (lp_query){.by = "symbol"}, NULL);
    REQUIRE(table);

    for (unsigned i = 0; i < G_N_ELEMENTS(labels); i++) {
        const lp_column *column = lp_table_column(table, lp_table_find(table, labels[i]));
        g_autofree char *text = lp_cell_text(column, lp_table_get(table, 0, labels[i]));
        CHECK_TEXT(text, "12,345");
        CHECK_EQUAL(column->role, LP_ROLE_MISSES);
    }
}

static void columns_say_what_they_hold(void)
{
    static const lp_column wanted[] = {
        {"percent", .unit = LP_UNIT_PERCENT, LP_ROLE_SHARE, LP_BY_SAMPLING},
        {"seconds_est", .unit = LP_UNIT_SECONDS, LP_ROLE_DURATION, LP_BY_SAMPLING},
        {"cycles", .unit = LP_UNIT_CYCLES, LP_ROLE_FIGURE, LP_BY_SAMPLING},
        {"cycles_samples", .unit = LP_UNIT_NONE, LP_ROLE_SAMPLES, LP_BY_SAMPLING},
        {"ipc_low", .unit = LP_UNIT_NONE, LP_ROLE_BOUND, LP_BY_SAMPLING},
        {"max_rank", .unit = LP_UNIT_NONE, LP_ROLE_IDENTITY, 0},
        {"symbol", .unit = LP_UNIT_NONE, LP_ROLE_KEY, 0},
    };
    made_rank r = {.job = "plain", .size = 1};
    start_rank(&r);
    spend(&r, (stint){.ms = 50});
    end_rank(&r, ENDED);
    g_autoptr(lp_table) table = ask("plain", (lp_query){.by = "symbol", .across = "rank"}, NULL);
    REQUIRE(table);

    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++) {
        int index = lp_table_find(table, wanted[i].name);
        REQUIRE(index >= 0);
        const lp_column *got = lp_table_column(table, index);
        CHECK(got->unit == wanted[i].unit && got->role == wanted[i].role &&
                  got->provenance == wanted[i].provenance,
              "%s", got->name);
    }
}

static void a_long_name_keeps_its_innermost_part(void)
{
    enum { JIT_MODULE = 20 };
    const char *name = "a_long_namespace::and_a_class_with_a_long_name::exchange(int, int)";

    made_rank r = {.job = "long"};
    start_rank(&r);
    spend(&r, (stint){.ms = 50});
    lp_writer_put(r.writer, LP_MODULE,
                  &(lp_module_record){.id = JIT_MODULE, .path = LP_JIT_MODULE});
    lp_writer_put(r.writer, LP_SYMBOL, &(lp_symbol_record){.offset = 1, .name = name});

    lp_writer_put(r.writer, LP_EVENT,
                  &(lp_event_record){.id = EVENTS, "off-cpu", "off_cpu_ns", .source = LP_EXACT});
    put_count(r.writer, EVENTS, SECOND, 1);
    lp_sample wait = {
        .event = EVENTS, .thread = 1, .module = JIT_MODULE, .offset = 1, .weight = SECOND};
    lp_writer_sample(r.writer, &wait);
    end_rank(&r, ENDED);

    g_autoptr(told) t = tell("long");
    g_autofree char *text = summary_text(t->summary);
    CHECK_CONTAINS(text, "…::and_a_class_with_a_long_name::exchange(…)");
}

TEST_MAIN(TEST(a_long_name_keeps_its_innermost_part), TEST(a_new_source_needs_no_report_code),
          TEST(a_label_changes_nothing_but_the_name), TEST(columns_say_what_they_hold))
