/* What the summary and the tables say of jobs whose work is known. */
#include "analysis/ranks/rank_tables.h"
#include "tests/analysis/jobs.h"

#include <signal.h>

/* The last of four ranks has three times the work, in solve_y; the others spin at an IPC of 4. */
static void write_uneven(const char *job)
{
    for (int i = 0; i < 4; i++) {
        made_rank r = {job, i, 4, .host = i < 2 ? "a" : "b"};
        start_rank(&r);
        spend(&r, (stint){100, .function = 0, .cpu = i, .ipc = 0.5});
        if (i == 3)
            spend(&r, (stint){200, .function = 1, .cpu = i, .from_ms = 100, .ipc = 0.5});
        else
            spend(&r, (stint){200, MPI_MODULE, .cpu = i, .from_ms = 100, .ipc = 4});
        end_rank(&r, (lp_end_record){.time_ns = (i == 1 ? 5 : 3) * SECOND});
    }
}

static void spinning_hides_neither_imbalance_nor_ipc(void)
{
    write_uneven("uneven");
    g_autoptr(told) t = tell("uneven");
    CHECK_TEXT(t->facts, "4 ranks on 2 hosts|4.00 s|exit 0");
    CHECK_CONTAINS(t->totals, "compute: IPC 0.50|MPI ");
    CHECK_CONTAINS(t->totals, "%|imbalance 100% (rank 3)|");
    CHECK_NEAR(t->summary->balance->spent[LP_MPI] / t->summary->balance->total, 0.5, 1e-9);
    CHECK_TEXT(
        t->findings,
        "load-imbalance in solve_y: rank 3 on b computes for 0.300 s, the mean rank for 0.150 s; "
        "0.150 s of the excess is here; the slowest host is b, with 0.200 s a rank");
    CHECK_NEAR(saving_of(t, "load-imbalance"), 100 * 0.15 / 4, 1e-6);
    REQUIRE(t->summary->balance->cause_count == 1);
    CHECK_TEXT(t->summary->balance->causes[0].function, "solve_y");
    CHECK_TEXT(t->warnings, "");
}

static void tables_have_every_rank_and_all_its_time(void)
{
    write_uneven("tables");
    g_autoptr(told) t = tell("tables");
    g_autoptr(lp_table) ranks =
        lp_tabulate_ranks(t->profile, t->summary->balance, t->summary->efficiency);
    g_autoptr(lp_table) heat =
        lp_tabulate_rank_functions(t->question, t->summary->balance, t->summary->functions, NULL);
    REQUIRE(ranks->rows->len == 4 && heat->rows->len == 16);
    for (unsigned i = 0; i < 4; i++) {
        CHECK_NEAR(number_at(ranks, i, "compute_seconds_est"), i == 3 ? 0.3 : 0.1, 1e-9);
        CHECK_NEAR(number_at(ranks, i, "mpi_seconds_est"), i == 3 ? 0 : 0.2, 1e-9);
        CHECK(isnan(number_at(ranks, i, "kernel_seconds_est")), "the kernel was not sampled");
        CHECK_NEAR(number_at(ranks, i, "ipc"), 0.5, 1e-9);
        const double seconds[] = {0.1, i == 3 ? 0.2 : 0, 0, i == 3 ? 0 : 0.2};
        for (unsigned j = 0; j < 4; j++) {
            CHECK_EQUAL(number_at(heat, 4 * i + j, "rank"), i);
            CHECK_NEAR(number_at(heat, 4 * i + j, "seconds_est"), seconds[j], 1e-9);
        }
    }
    CHECK_TEXT(lp_table_get(heat, 1, "function").text, "solve_y");
    CHECK_TEXT(lp_table_get(heat, 3, "activity").text, "mpi");
}

static void a_launcher_is_no_rank_and_sees_one_node(void)
{
    made_rank r = {.job = "launcher"};
    start_rank(&r);
    spend(&r, (stint){500, .function = 1});
    for (int i = 0; i < 3; i++)
        lp_writer_put(r.writer, LP_RANK, &(lp_rank_record){i, 6, i, "MPICH", NULL});
    spend(&r, (stint){100, .function = 1, .found_rank_from_1 = 1});
    spend(&r, (stint){200, .function = 1, .cpu = 1, .found_rank_from_1 = 2});
    end_rank(&r, ENDED);
    g_autoptr(told) t = tell("launcher");
    CHECK_CONTAINS(t->facts, "3 of 6 ranks on 1 host|");
    CHECK_CONTAINS(t->totals, "|MPI 0%|imbalance 100% (rank 1)|");
    CHECK_CONTAINS(t->findings, "0.100 s of the excess is here");
    CHECK_CONTAINS(t->summary->alert->sentence, "ranks 3-5 are missing");
    CHECK_CONTAINS(t->summary->alert->sentence, "--launcher \"mpirun -n 6\"");
}

static void threads_share_what_a_rank_would_save(void)
{
    for (int i = 0; i < 2; i++) {
        made_rank r = {"hybrid", i, .size = 2};
        start_rank(&r);
        for (unsigned thread = 0; thread < 4; thread++)
            spend(&r, (stint){i ? 300 : 100, .thread = thread, .cpu = 4 * i + thread});
        end_rank(&r, ENDED);
    }
    g_autoptr(told) t = tell("hybrid");
    CHECK_CONTAINS(t->findings, "computes for 1.20 s");
    CHECK_NEAR(saving_of(t, "load-imbalance"), 100 * 0.1 / 2, 1e-6);
}

static void openmp_threads_are_compared_like_ranks(void)
{
    made_rank r = {.job = "threads"};
    start_rank(&r);
    spend(&r, (stint){100, .function = 0});
    spend(&r, (stint){200, OPENMP_MODULE, .from_ms = 100});
    spend(&r, (stint){300, .function = 0, .thread = 1, .cpu = 1});
    spend(&r, (stint){1, OPENMP_MODULE, .thread = 1, .cpu = 1, .from_ms = 300});
    spend(&r, (stint){1, .function = 3, .thread = 2, .cpu = 1});
    end_rank(&r, ENDED);
    g_autoptr(told) t = tell("threads");
    CHECK_CONTAINS(t->totals, "|OpenMP 33%|imbalance 50% (thread 1)|");
    CHECK_NEAR(saving_of(t, "load-imbalance"), 100 * 0.1 / 2, 1e-6);
    CHECK_TEXT(t->warnings, "");
}

static void a_few_samples_name_no_cause(void)
{
    for (int i = 0; i < 2; i++) {
        made_rank r = {"brief", i, .size = 2};
        start_rank(&r);
        spend(&r, (stint){.ms = 3 + 6 * i});
        end_rank(&r, ENDED);
    }
    g_autoptr(told) t = tell("brief");
    CHECK_TEXT(t->findings, "");
}

static void notes_name_ranks_as_ranges(void)
{
    for (int i = 0; i < 60; i++) {
        made_rank r = {"killed", i, 100, .chosen = "0-63"};
        start_rank(&r);
        lp_writer_note(r.writer, LP_ON_RUN, LP_REMARK, "Said by all.");
        if (i % 2)
            lp_writer_note(r.writer, LP_ON_RUN, LP_REMARK, "Said by odd ones.");
        lp_writer_note(r.writer, LP_ON_RUN, LP_REMARK, "Said by %d.", i);
        end_rank(&r, (lp_end_record){.time_ns = i < 10 ? 3 * SECOND : 0,
                                     .signal = i == 7 ? SIGSEGV : SIGTERM});
    }
    g_autoptr(told) t = tell("killed");
    CHECK_CONTAINS(t->facts, "|incomplete|signal 11 (Segmentation fault) on rank 7");
    CHECK_CONTAINS(t->notes, "Warning: ranks 60-63 are missing; the figures cover the 60 recorded.|"
                             "Warning: ranks 10-59 are incomplete: the shortest ends after 2.0 s");
    CHECK_CONTAINS(t->notes, "|--ranks chose ranks 0-63; the figures leave out the others.|");
    CHECK_CONTAINS(t->notes, "|Said by all.|");
    CHECK_CONTAINS(t->notes, "|On rank 0: Said by 0.|");
    CHECK_CONTAINS(t->notes, "|On ranks 1,3,5,");
    CHECK_CONTAINS(t->notes, ",… (30 in all): Said by odd ones.|");
    CHECK_CONTAINS(t->notes, "|Other ranks have 57 more notes.|");
}

TEST_MAIN(TEST(spinning_hides_neither_imbalance_nor_ipc),
          TEST(tables_have_every_rank_and_all_its_time),
          TEST(a_launcher_is_no_rank_and_sees_one_node), TEST(threads_share_what_a_rank_would_save),
          TEST(openmp_threads_are_compared_like_ranks), TEST(a_few_samples_name_no_cause),
          TEST(notes_name_ranks_as_ranges))
