/* The findings about ranks and threads, on made-up jobs whose waste is known. */
#include "analysis/findings/job_savings.h"
#include "tests/analysis/jobs.h"

#define KEPT __attribute__((noinline, used))

static volatile int sink;

static KEPT void callee(void)
{
    sink = 1;
}

static void first_body(void) __asm__("first._omp_fn.0");
static KEPT void first_body(void)
{
    sink = 2;
}

static void second_body(void) __asm__(".omp_outlined..1");
static KEPT void second_body(void)
{
    callee();
    sink = 3;
}

static uint64_t at(void (*function)(void))
{
    uint64_t place = (uintptr_t)function;
    dl_iterate_phdr(to_file_offset, &place);
    return place;
}

static lp_end_record after_ms(unsigned ms)
{
    return (lp_end_record){.time_ns = SECOND + ms * UINT64_C(1000000)};
}

/* Each thread on a CPU of its own. */
static void work(made_rank *r, unsigned thread, void (*body)(void), unsigned from_ms, unsigned ms)
{
    spend(r, (stint){ms, .offset = at(body), .thread = thread, .cpu = thread, .from_ms = from_ms});
}

static unsigned finding_count(const told *t)
{
    g_auto(GStrv) all = g_strsplit(t->findings, "|", -1);
    return g_strv_length(all);
}

/* In the first region thread 1 is the slowest, and in the second thread 0, so the totals agree. */
static void regions_are_judged_apart(void)
{
    made_rank r = {.job = "regions"};
    start_rank(&r);
    work(&r, 0, first_body, 0, 100);
    work(&r, 1, first_body, 0, 500);
    work(&r, 0, callee, 500, 500);
    work(&r, 1, callee, 500, 100);
    end_rank(&r, after_ms(1000));

    g_autoptr(told) t = tell("regions");
    g_autoptr(lp_table) regions = lp_tabulate_region_loads(t->profile, t->summary->region_loads);
    REQUIRE(regions->rows->len == 2 && finding_count(t) == 2);
    for (unsigned row = 0; row < 2; row++) {
        CHECK_CONTAINS(lp_table_get(regions, row, "parallel_region").text, "test_job_findings.c:");
        CHECK_NEAR(number_at(regions, row, "imbalance_percent"), 100.0 * 2 / 3, 1e-6);
        CHECK_NEAR(number_at(regions, row, "max_seconds_est"), 0.5, 1e-9);
    }
    CHECK_EQUAL(number_at(regions, 0, "max_thread") + number_at(regions, 1, "max_thread"), 1);
    CHECK_NEAR(saving_of(t, "load-imbalance"), 20, 1e-6);
}

/* No call leads to `exchange`, as with a pointer or another library. */
static void a_callee_has_the_region_of_the_nearest_body(void)
{
    made_rank r = {.job = "near"};
    start_rank(&r);
    for (unsigned thread = 0; thread < 2; thread++) {
        work(&r, thread, first_body, 0, 1);
        spend(&r, (stint){200, .function = 2, .thread = thread, .from_ms = 1});
        spend(&r, (stint){300, .function = 2, .thread = thread, .from_ms = 301});
        work(&r, thread, second_body, 601, 1);
    }
    spend(&r, (stint){100, .function = 0, .from_ms = 201});
    end_rank(&r, after_ms(602));

    g_autoptr(lp_table) rows = ask("near", (lp_query){.by = "parallel_region"}, NULL);
    REQUIRE(rows && rows->rows->len == 3);
    const double seconds[] = {0.602, 0.402, 0.1};
    for (unsigned row = 0; row < 3; row++)
        CHECK_NEAR(number_at(rows, row, "seconds_est"), seconds[row], 1e-9);
    CHECK_TEXT(lp_table_get(rows, 2, "parallel_region").text, "[serial]");
}

static void serial_code_is_the_same_whether_threads_spin_or_sleep(void)
{
    for (int spins = 0; spins < 2; spins++) {
        made_rank r = {.job = spins ? "spinning" : "sleeping"};
        start_rank(&r);
        spend(&r, (stint){800, .function = 1});
        for (unsigned thread = 0; thread < 4; thread++) {
            work(&r, thread, first_body, 800, 200);
            if (spins && thread > 0)
                spend(&r, (stint){800, OPENMP_MODULE, .thread = thread, .cpu = thread});
        }
        end_rank(&r, after_ms(1000));

        g_autoptr(told) t = tell(r.job);
        CHECK_TEXT(t->findings, "serial-code in solve_y: one thread runs this function for 0.800 "
                                "s, while the other 3 idle");
        CHECK_NEAR(saving_of(t, "serial-code"), 60, 1e-6);
    }
}

static void one_thread_at_a_time_is_serial_code_too(void)
{
    made_rank r = {.job = "critical"};
    start_rank(&r);
    for (unsigned turn = 0; turn < 4; turn++)
        work(&r, turn % 2, callee, 250 * turn, 250);
    end_rank(&r, after_ms(1000));

    g_autoptr(told) t = tell("critical");
    CHECK_CONTAINS(t->findings, "serial-code in callee: within a parallel region");
    CHECK_NEAR(saving_of(t, "serial-code"), 50, 2);
}

static void threads_that_take_turns_at_being_slow(void)
{
    made_rank r = {.job = "thread-turns"};
    start_rank(&r);
    for (unsigned turn = 0; turn < 4; turn++) {
        work(&r, turn % 2, first_body, 250 * turn, 250);
        work(&r, 1 - turn % 2, first_body, 250 * turn, 50);
    }
    end_rank(&r, after_ms(1000));

    g_autoptr(told) t = tell("thread-turns");
    CHECK_EQUAL(finding_count(t), 1);
    CHECK_NEAR(saving_of(t, "shifting-imbalance"), 40, 2);
}

static void chance_is_no_imbalance(void)
{
    made_rank r = {.job = "chance"};
    start_rank(&r);
    for (unsigned thread = 0; thread < 8; thread++)
        work(&r, thread, first_body, 0, thread == 5 ? 130 : 100);
    end_rank(&r, after_ms(130));

    g_autoptr(told) t = tell("chance");
    CHECK_TEXT(t->findings, "");
}

/* Thread 1 gets a third of its CPU, and the dynamic schedule gives it a third of the work. */
static void a_busy_machine_is_no_fault_of_the_threads(void)
{
    made_rank r = {.job = "busy-threads", .binding = "0-1", .queued = 0.5};
    start_rank(&r);
    work(&r, 0, first_body, 0, 900);
    for (unsigned from_ms = 0; from_ms < 900; from_ms += 12)
        work(&r, 1, first_body, from_ms, 4);
    end_rank(&r, after_ms(900));

    g_autoptr(told) t = tell("busy-threads");
    CHECK_TEXT(t->findings, "");
}

static void write_turns(const char *job)
{
    for (int i = 0; i < 2; i++) {
        made_rank r = {job, i, 2, .binding = i ? "1" : "0"};
        start_rank(&r);
        for (unsigned step = 0; step < 4; step++) {
            stint s = {200, .function = 1, .cpu = i, .from_ms = 500 * step + 300};
            spend(&r, (stint){300, .function = 0, .cpu = i, .from_ms = 500 * step});
            s.module = step % 2 == (unsigned)i ? OWN_MODULE : MPI_MODULE;
            spend(&r, s);
        }
        end_rank(&r, after_ms(2000));
    }
}

static void ranks_that_take_turns_are_found_at_their_late_line(void)
{
    write_turns("turns");
    g_autoptr(told) t = tell("turns");
    CHECK_EQUAL(finding_count(t), 1);
    CHECK_CONTAINS(t->findings, "shifting-imbalance in solve_y:");
    CHECK_NEAR(saving_of(t, "shifting-imbalance"), 20, 2);
}

/* Each step has 200 ms of work for both. In turn, one of them gets only a third of its CPU. */
static void a_busy_machine_is_no_fault_of_the_ranks(void)
{
    for (unsigned i = 0; i < 2; i++) {
        made_rank r = {"busy-ranks", (int)i, 2, .binding = i ? "1" : "0", .queued = 0.5};
        start_rank(&r);
        for (unsigned step = 0; step < 4; step++) {
            unsigned pace = step % 2 == i ? 3 : 1;
            for (unsigned ms = 0; ms < 200; ms++)
                spend(&r, (stint){1, .cpu = i, .from_ms = 600 * step + pace * ms});
            if (pace == 1)
                spend(&r, (stint){400, MPI_MODULE, .cpu = i, .from_ms = 600 * step + 200});
        }
        end_rank(&r, after_ms(2400));
    }
    g_autoptr(told) t = tell("busy-ranks");
    CHECK_TEXT(t->findings, "");
}

static void turns_show_even_on_a_busy_machine(void)
{
    for (unsigned i = 0; i < 2; i++) {
        made_rank r = {"busy-turns", (int)i, 2, .binding = i ? "1" : "0", .queued = 1};
        start_rank(&r);
        for (unsigned ms = 0; ms < 2400; ms += 2) {
            unsigned module = ms / 600 % 2 == i ? OWN_MODULE : MPI_MODULE;
            spend(&r, (stint){1, module, .cpu = i, .from_ms = ms});
        }
        end_rank(&r, after_ms(2400));
    }
    g_autoptr(told) t = tell("busy-turns");
    CHECK_NEAR(saving_of(t, "shifting-imbalance"), 50, 6);
}

static void an_even_job_has_no_finding(void)
{
    for (int i = 0; i < 4; i++) {
        made_rank r = {"even", i, .size = 4};
        start_rank(&r);
        spend(&r, (stint){950 + 10 * i, .cpu = i});
        spend(&r, (stint){50 - 10 * i, MPI_MODULE, .cpu = i, .from_ms = 950 + 10 * i});
        end_rank(&r, after_ms(1000));
    }
    g_autoptr(told) t = tell("even");
    CHECK_TEXT(t->findings, "");
}

static void a_crowded_binding_is_one_finding_and_no_warning(void)
{
    for (int i = 0; i < 4; i++) {
        made_rank r = {"crowded", i, 4, .binding = "0-1", .queued = 1};
        start_rank(&r);
        for (unsigned from_ms = i / 2; from_ms < 1000; from_ms += 2)
            spend(&r, (stint){1, .cpu = i % 2, .from_ms = from_ms});
        end_rank(&r, after_ms(1000));
    }
    g_autoptr(told) t = tell("crowded");
    CHECK_EQUAL(finding_count(t), 1);
    CHECK_CONTAINS(t->findings, "4 threads of ranks 0-3 share 2 CPUs");
    CHECK_NEAR(saving_of(t, "oversubscribed"), 50, 2);
    CHECK_TEXT(t->warnings, "");
}

/* If that function ran twice as fast. */
static double loop_saving(const told *t, const char *function)
{
    g_autofree char *condition = g_strconcat("function=", function, NULL);
    char *where[] = {condition, NULL};
    g_autoptr(lp_table) rows = lp_query_run(t->question, &(lp_query){.where = where}, NULL);

    lp_finding *finding = lp_finding_new("division", NULL, NULL);
    lp_finding_place_at(finding, rows, 0);
    finding->percent = number_at(rows, 0, "percent");
    finding->speedup = 2;

    g_autoptr(lp_job_case) job = lp_job_case_new(t->question, (lp_job_figures){0});
    lp_find_job_savings(&(lp_finding_input){t->question, .job = job}, &finding, 1);
    double saving = finding->saving_percent;
    lp_finding_free(finding);
    return saving;
}

static void a_loop_saves_what_the_slowest_rank_gains(void)
{
    for (int i = 0; i < 4; i++) {
        made_rank r = {"critical-rank", i, .size = 4};
        start_rank(&r);
        spend(&r, (stint){400, .function = 0, .cpu = i});
        spend(&r, (stint){i ? 400 : 600, .function = i ? 1 : 2, .cpu = i, .from_ms = 400});
        if (i > 0)
            spend(&r, (stint){200, MPI_MODULE, .cpu = i, .from_ms = 800});
        end_rank(&r, after_ms(1000));
    }
    g_autoptr(told) t = tell("critical-rank");
    CHECK_NEAR(loop_saving(t, "solve_x"), 20, 1);
    CHECK_NEAR(loop_saving(t, "solve_y"), 0, 1);   /* only the faster ranks run it */
    CHECK_NEAR(loop_saving(t, "exchange"), 20, 1); /* then the others are the slowest */
}

static void a_serial_loop_saves_its_elapsed_time(void)
{
    made_rank r = {.job = "serial-loop"};
    start_rank(&r);
    spend(&r, (stint){600, .function = 1});
    for (unsigned thread = 0; thread < 8; thread++)
        work(&r, thread, callee, 600, 400);
    end_rank(&r, after_ms(1000));

    g_autoptr(told) t = tell("serial-loop");
    CHECK_NEAR(loop_saving(t, "solve_y"), 30, 1e-6);
    CHECK_NEAR(loop_saving(t, "callee"), 20, 1e-6);
}

enum { FAULTS = EVENTS, FAULT_SAMPLES = 200, FAULT_PERIOD = 1000, PAGE_BYTES = 4096 };

/* The samples go round the `count` offsets. */
static void write_faults_at(const char *job, unsigned peak_pages, unsigned system_ms,
                            const uint64_t *offsets, unsigned count)
{
    made_rank r = {.job = job};
    start_rank(&r);
    spend(&r, (stint){1000 - system_ms, .function = 0});

    lp_writer_put(r.writer, LP_EVENT,
                  &(lp_event_record){.id = FAULTS, .name = "page-faults", .column = "page_faults"});
    lp_writer_put(
        r.writer, LP_ENCODING,
        &(lp_encoding_record){.event = FAULTS, .type = 1, .config = 2, .modes = LP_MODE_USER});
    put_count(r.writer, FAULTS, (uint64_t)FAULT_SAMPLES * FAULT_PERIOD, 1);
    for (uint64_t i = 0; i < FAULT_SAMPLES; i++)
        lp_writer_sample(r.writer, &(lp_sample){.event = FAULTS,
                                                .thread = 1,
                                                .time_us = 1000000 + 1000 * i,
                                                .module = OWN_MODULE,
                                                .offset = offsets[i % count],
                                                .weight = FAULT_PERIOD});

    lp_end_record end = after_ms(1000);
    end.system_ns = system_ms * UINT64_C(1000000);
    end.max_rss_bytes = (uint64_t)peak_pages * PAGE_BYTES;
    end_rank(&r, end);
}

static void write_faults(const char *job, unsigned peak_pages, unsigned system_ms)
{
    write_faults_at(job, peak_pages, system_ms, (uint64_t[]){offset_of(3)}, 1);
}

static void churn_takes_repeated_faults_and_system_time(void)
{
    write_faults("churn", 20000, 400);
    g_autoptr(told) churn = tell("churn");
    CHECK_CONTAINS(churn->findings, "allocation-churn in output: 200,000 page faults bring in 10 ");
    CHECK_NEAR(saving_of(churn, "allocation-churn"), 36, 1e-6);

    write_faults("once", 190000, 400);
    g_autoptr(told) once = tell("once");
    CHECK_TEXT(once->findings, "");

    write_faults("cheap", 20000, 10);
    g_autoptr(told) cheap = tell("cheap");
    CHECK_TEXT(cheap->findings, "");
}

static KEPT uint64_t here(void)
{
    return (uintptr_t)__builtin_return_address(0);
}

/* Returns an offset in itself, on another line than its first. */
static KEPT uint64_t two_lines(void)
{
    uint64_t place = here();
    dl_iterate_phdr(to_file_offset, &place);
    return place;
}

static void churn_is_placed_in_the_function_with_the_most_faults(void)
{
    uint64_t first = at((void (*)(void))two_lines), second = two_lines(), other = offset_of(3);
    const uint64_t offsets[] = {first, first, second, second, other, other, other};
    write_faults_at("spread", 20000, 400, offsets, G_N_ELEMENTS(offsets));

    g_autoptr(told) spread = tell("spread");
    CHECK_CONTAINS(spread->findings, "allocation-churn in two_lines");
}

TEST_MAIN(TEST(churn_is_placed_in_the_function_with_the_most_faults),
          TEST(regions_are_judged_apart), TEST(a_callee_has_the_region_of_the_nearest_body),
          TEST(serial_code_is_the_same_whether_threads_spin_or_sleep),
          TEST(one_thread_at_a_time_is_serial_code_too),
          TEST(threads_that_take_turns_at_being_slow), TEST(chance_is_no_imbalance),
          TEST(a_busy_machine_is_no_fault_of_the_threads),
          TEST(ranks_that_take_turns_are_found_at_their_late_line),
          TEST(a_busy_machine_is_no_fault_of_the_ranks), TEST(turns_show_even_on_a_busy_machine),
          TEST(an_even_job_has_no_finding), TEST(a_crowded_binding_is_one_finding_and_no_warning),
          TEST(a_loop_saves_what_the_slowest_rank_gains),
          TEST(a_serial_loop_saves_its_elapsed_time),
          TEST(churn_takes_repeated_faults_and_system_time))
