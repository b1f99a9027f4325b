#include "tests/analysis/jobs.h"

enum { SOLVE_X, SOLVE_Y, EXCHANGE };

/* min, mean and max are in milliseconds. */
static void check_spread(const lp_table *table, int row, double n, double min, double mean,
                         double max)
{
    REQUIRE(row >= 0);
    CHECK_EQUAL(number_at(table, row, "n"), n);
    CHECK_EQUAL(number_at(table, row, "min"), min * PERIOD);
    CHECK_NEAR(number_at(table, row, "mean"), mean * PERIOD, 1e-3);
    CHECK_EQUAL(number_at(table, row, "max"), max * PERIOD);
    CHECK_NEAR(number_at(table, row, "imbalance"), max / mean - 1, 1e-9);
}

/* Of 100 ranks 64 are recorded, on two hosts. Rank 7 has three times the work, only rank 40
 * exchanges, and rank 63 has no sample at all. */
static void make_job(void)
{
    for (int rank = 0; rank < 64; rank++) {
        made_rank r = {.job = "job", rank, 100, rank < 32 ? "a" : "b"};
        start_rank(&r);
        spend(&r, (stint){.ms = rank == 63 ? 0 : rank == 7 ? 30 : 10, .function = SOLVE_X});
        spend(&r, (stint){.ms = rank == 40 ? 16 : 0, .function = EXCHANGE});
        end_rank(&r, ENDED);
    }
}

static void a_recorded_rank_counts_as_zero_and_an_unrecorded_one_not(void)
{
    make_job();
    g_autoptr(lp_table) table = ask("job", (lp_query){.by = "symbol", .across = "rank"}, NULL);
    REQUIRE(table);
    check_spread(table, row_of(table, SOLVE_X), 64, 0, 650.0 / 64, 30);
    check_spread(table, row_of(table, EXCHANGE), 64, 0, 0.25, 16);
    CHECK_EQUAL(number_at(table, row_of(table, SOLVE_X), "max_rank"), 7);
    CHECK_EQUAL(number_at(table, row_of(table, EXCHANGE), "max_rank"), 40);
}

static void conditions_and_keys_on_ranks_narrow_the_population(void)
{
    make_job();
    g_autoptr(lp_table) some = ask(
        "job", (lp_query){.by = "symbol", .across = " Rank", .where = (char *[]){"rank=4-7", NULL}},
        NULL);
    g_autoptr(lp_table) hosts = ask("job", (lp_query){.by = "host", .across = "rank"}, NULL);
    REQUIRE(some && hosts && hosts->rows->len == 2);
    check_spread(some, row_of(some, SOLVE_X), 4, 10, 15, 30);
    check_spread(hosts, 0, 32, 10, 340.0 / 32, 30);
    check_spread(hosts, 1, 32, 0, 326.0 / 32, 26);
}

static void the_launcher_is_no_member_and_threads_are_compared_where_the_code_ran(void)
{
    made_rank r = {.job = "tree"};
    start_rank(&r);
    for (unsigned rank = 0; rank < 3; rank++) {
        lp_writer_put(r.writer, LP_RANK, &(lp_rank_record){rank, 3, rank, "MPICH", NULL});
        for (unsigned thread = 0; thread < 2; thread++)
            spend(&r, (stint){.ms = 5, .thread = thread, .found_rank_from_1 = rank + 1});
    }
    spend(&r, (stint){.ms = 8, .function = SOLVE_Y, .thread = 1, .found_rank_from_1 = 3});
    spend(&r, (stint){.ms = 99, .function = SOLVE_X});
    spend(&r, (stint){.ms = 99, .function = EXCHANGE});
    end_rank(&r, ENDED);
    g_autoptr(lp_table) ranks = ask("tree", (lp_query){.by = "symbol", .across = "rank"}, NULL);
    g_autoptr(lp_table) threads = ask("tree", (lp_query){.by = "symbol", .across = "thread"}, NULL);
    REQUIRE(ranks && threads);
    check_spread(ranks, row_of(ranks, SOLVE_X), 3, 10, 10, 10);
    CHECK_EQUAL(row_of(ranks, EXCHANGE), -1);
    check_spread(threads, row_of(threads, SOLVE_X), 6, 5, 5, 5);
    check_spread(threads, row_of(threads, SOLVE_Y), 2, 0, 4, 8);
    CHECK_EQUAL(number_at(threads, row_of(threads, SOLVE_Y), "max_thread"), 1);
    CHECK_EQUAL(number_at(threads, row_of(threads, SOLVE_Y), "max_rank"), 2);
}

static void what_cannot_be_spread_is_refused(void)
{
    made_rank r = {.job = "serial"};
    start_rank(&r);
    end_rank(&r, ENDED);
    g_autoptr(GError) no_ranks = NULL, unknown = NULL;
    CHECK(!ask("serial", (lp_query){.across = "rank"}, &no_ranks), "it has no ranks");
    CHECK_CONTAINS(MESSAGE(no_ranks), "--across thread");
    CHECK(!lp_query_check(&(lp_query){.across = "host"}, &unknown), "hosts are no members");
    CHECK_CONTAINS(MESSAGE(unknown), "rank or thread");
}

TEST_MAIN(TEST(a_recorded_rank_counts_as_zero_and_an_unrecorded_one_not),
          TEST(conditions_and_keys_on_ranks_narrow_the_population),
          TEST(the_launcher_is_no_member_and_threads_are_compared_where_the_code_ran),
          TEST(what_cannot_be_spread_is_refused))
