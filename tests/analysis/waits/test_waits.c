#include "analysis/ranks/mpi_tables.h"
#include "analysis/waits/passages.h"
#include "analysis/waits/waits.h"
#include "tests/analysis/waits/made_job.h"

/* NAN if the row or its cell is absent. */
static double figure(const lp_table *table, const char *key, lp_cell value, const char *column)
{
    for (unsigned row = 0; row < table->rows->len; row++) {
        lp_cell cell = lp_table_get(table, row, key);
        if (value.text ? cell.text == value.text : cell.number == value.number)
            return number_at(table, row, column);
    }
    return NAN;
}

static double by_name(const char *job, const char *key, const char *name, const char *column)
{
    g_autoptr(lp_table) table = ask(job, (lp_query){.by = key}, NULL);
    return table ? figure(table, key, lp_text(name), column) : NAN;
}

static double by_rank(const char *job, unsigned rank, const char *column)
{
    g_autoptr(lp_table) table = ask(job, (lp_query){.by = "rank"}, NULL);
    return table ? figure(table, "rank", lp_number(rank), column) : NAN;
}

static double caused_by(const char *job, unsigned function)
{
    return by_name(job, "symbol", functions[function].name, "caused_wait_ns");
}

#define CHECK_WITHIN(got, wanted, share) CHECK_NEAR(got, wanted, (share) * (wanted))

/* The delay comes first, so the others wait while the late rank does what they all do. */
static void play_delay_of(player *p, unsigned function, double unit_ns)
{
    double start_ns = p->now_ns;
    if (p->rank == 2)
        work(p, function, 10 * unit_ns);
    work(p, SOLVE_X, 30 * unit_ns);
    barrier(p, start_ns + 40 * unit_ns);
}

static void play_late_to_barrier(player *p)
{
    play_delay_of(p, SOLVE_Y, MS);
}

static void a_delay_is_charged_to_what_only_the_late_rank_did(void)
{
    make_job((made_job){"late", 4, play_late_to_barrier, .rounds = 50});

    CHECK_WITHIN(by_name("late", "mpi_call", "MPI_Barrier", "mpi_wait_ns"), 1500 * MS, 1e-6);
    CHECK_WITHIN(by_rank("late", 0, "mpi_wait_ns"), 500 * MS, 1e-6);
    CHECK_EQUAL(by_rank("late", 2, "mpi_wait_ns"), 0);
    CHECK_WITHIN(by_rank("late", 2, "caused_wait_ns"), 1500 * MS, 1e-6);
    CHECK_EQUAL(by_rank("late", 0, "caused_wait_ns"), 0);
    CHECK_WITHIN(caused_by("late", SOLVE_Y), 1500 * MS, 1e-6);
    CHECK_EQUAL(caused_by("late", SOLVE_X), 0);
}

static void hosts_may_be_seconds_apart_and_drift(void)
{
    make_job((made_job){"apart", 4, play_late_to_barrier, .rounds = 200, .ranks_a_host = 1,
                        .offset_ns = 3e9, .drift = 5e-4});

    for (unsigned rank = 0; rank < 4; rank++)
        CHECK_NEAR(by_rank("apart", rank, "mpi_wait_ns"), rank == 2 ? 0 : 2000 * MS, 10 * MS);
    CHECK_WITHIN(caused_by("apart", SOLVE_Y), 6000 * MS, 0.01);
}

/* Rank 0 is late, and each other one passes the message on at once. */
static void play_chain(player *p)
{
    double start_ns = p->now_ns, sent_ns = start_ns + 20 * MS + p->rank * (double)LATENCY_NS;
    work(p, SOLVE_X, 10 * MS);
    if (p->rank == 0)
        work(p, SOLVE_Y, 10 * MS);
    else
        receive_from(p, (unsigned[]){p->rank - 1}, 1, sent_ns - LATENCY_NS);

    if (p->rank + 1 < p->job->ranks)
        send_to(p, p->rank + 1, 8, 0);
    work(p, OUTPUT, start_ns + 21 * MS - p->now_ns);
}

static void waiting_is_followed_back_along_a_chain(void)
{
    make_job((made_job){"chain", 4, play_chain, .rounds = 50});

    CHECK_WITHIN(by_name("chain", "mpi_call", "MPI_Recv", "mpi_wait_ns"), 1500 * MS, 0.001);
    CHECK_EQUAL(by_name("chain", "mpi_call", "MPI_Send", "mpi_wait_ns"), 0);
    CHECK_WITHIN(by_rank("chain", 0, "caused_wait_ns"), 1500 * MS, 0.01);
    CHECK_WITHIN(caused_by("chain", SOLVE_Y), 1500 * MS, 0.01);
}

/* Rank 1 is late with its message, and then takes a reply that has long been there. */
static void play_late_sender(player *p)
{
    double start_ns = p->now_ns;
    work(p, SOLVE_X, 10 * MS);
    if (p->rank == 1) {
        work(p, SOLVE_Y, 10 * MS);
        send_to(p, 0, 8, 0);
        receive_from(p, (unsigned[]){0}, 1, 0);
    } else {
        send_to(p, 1, 8, 0);
        receive_from(p, (unsigned[]){1}, 1, start_ns + 20 * MS);
    }
    work(p, OUTPUT, start_ns + 21 * MS - p->now_ns);
}

static void messages_alone_set_the_clocks(void)
{
    const char *const names[] = {"behind", "ahead"};
    for (unsigned i = 0; i < G_N_ELEMENTS(names); i++) {
        make_job((made_job){names[i], 2, play_late_sender, .rounds = 100, .ranks_a_host = 1,
                            .offset_ns = i ? 5e9 : -0.9e9});
        CHECK_WITHIN(by_rank(names[i], 0, "mpi_wait_ns"), 1000 * MS, 0.01);
        CHECK_WITHIN(caused_by(names[i], SOLVE_Y), 1000 * MS, 0.01);
    }
}

static void play_late_receiver(player *p)
{
    double start_ns = p->now_ns;
    work(p, SOLVE_X, 10 * MS);
    if (p->rank == 0) {
        send_to(p, 1, 1 << 20, start_ns + 25 * MS);
    } else {
        work(p, SOLVE_Y, 10 * MS);
        receive_from(p, (unsigned[]){0}, 1, start_ns + 25 * MS);
    }
}

static void a_blocked_send_waits_for_its_receiver_and_then_transfers(void)
{
    make_job((made_job){"receiver", 2, play_late_receiver, .rounds = 50});
    g_autoptr(lp_profile) profile = lp_profile_open(lp_test_scratch("receiver"), NULL);
    g_autoptr(lp_table) time = lp_tabulate_mpi_time(LP_WHOLE_RUN_OF(profile), NULL);

    CHECK_WITHIN(figure(time, "mpi_call", lp_text("MPI_Send"), "mpi_wait_ns"), 500 * MS, 0.001);
    CHECK_WITHIN(figure(time, "mpi_call", lp_text("MPI_Send"), "mpi_transfer_ns"), 250 * MS, 0.001);
    CHECK_EQUAL(figure(time, "mpi_call", lp_text("MPI_Recv"), "mpi_wait_ns"), 0);
    CHECK_WITHIN(caused_by("receiver", SOLVE_Y), 500 * MS, 0.001);
}

/* On a ring, with rank 2 late by 10 units in every round. */
static void play_halo_of(player *p, double unit_ns)
{
    double start_ns = p->now_ns;
    unsigned ranks = p->job->ranks;
    unsigned peers[] = {(p->rank + 1) % ranks, (p->rank + ranks - 1) % ranks};
    gboolean is_neighbour = peers[0] == 2 || peers[1] == 2;

    work(p, SOLVE_X, 10 * unit_ns);
    if (p->rank == 2)
        work(p, SOLVE_Y, 10 * unit_ns);
    send_to(p, peers[0], 4096, 0);
    send_to(p, peers[1], 64, 0);
    receive_from(p, peers, 2, is_neighbour ? start_ns + 20 * unit_ns + LATENCY_NS : 0);
    work(p, OUTPUT, start_ns + 21 * unit_ns - p->now_ns);
}

static void play_quick_halo(player *p)
{
    play_halo_of(p, 0.01 * MS);
}

static void a_thinned_halo_exchange_keeps_whole_calls(void)
{
    enum { ROUNDS = 40000 };
    unsigned kept = make_job((made_job){"halo", 4, play_quick_halo, .rounds = ROUNDS});

    CHECK(kept < ROUNDS, "%u of %u are kept", kept, 4 * ROUNDS);
    CHECK_WITHIN(by_name("halo", "mpi_call", "MPI_Waitall", "mpi_wait_ns"), ROUNDS * 0.2 * MS,
                 0.03);
    CHECK_WITHIN(caused_by("halo", SOLVE_Y), ROUNDS * 0.2 * MS, 0.05);
}

/* Rank 2 is a little late each time, and rank 1 very late once in 10,000 times. */
static void play_rare_delay(player *p)
{
    if (p->collectives % 10000 != 9999) {
        play_delay_of(p, SOLVE_Y, 5 * MS);
        return;
    }

    double end_ns = p->now_ns + 250e3 * MS;
    if (p->rank == 1)
        work(p, OUTPUT, 250e3 * MS);
    barrier(p, end_ns);
}

static void a_day_is_bounded_and_keeps_its_rare_delays(void)
{
    enum { ROUNDS = 400000 };
    unsigned kept =
        make_job((made_job){"day", 3, play_rare_delay, .rounds = ROUNDS, .sample_ns = 1999.3 * MS});

    CHECK(kept < 22 * PASSAGES_A_PERIOD, "%u are kept", kept);
    g_autoptr(lp_table) table = ask("day", (lp_query){.by = "symbol"}, NULL);
    CHECK_WITHIN(figure(table, "symbol", lp_text("solve_y"), "caused_wait_ns"),
                 2.0 * ROUNDS * 50 * MS, 0.05);
    CHECK_WITHIN(figure(table, "symbol", lp_text("output"), "caused_wait_ns"), 2 * 40 * 250e3 * MS,
                 0.05);
}

static void a_report_may_thin_further(void)
{
    make_job((made_job){"many", 4, play_quick_halo, .rounds = 3000});
    g_autoptr(lp_profile) profile = lp_profile_open(lp_test_scratch("many"), NULL);
    g_autoptr(lp_passages) passages = lp_passages_read(profile->parts, 4000);
    g_autoptr(GArray) calls = lp_match_passages(passages);
    g_autoptr(lp_wait_blame) blame = lp_assign_blame(passages, calls);

    CHECK(passages->all->len <= 2000, "%u are read", passages->all->len);
    CHECK_WITHIN(blame->caused_ns[2], 3000 * 0.2 * MS, 0.05);
}

static void play_with_own_messages(player *p)
{
    send_to(p, p->rank, 8, 0);
    receive_from(p, &p->rank, 1, 0);
    play_late_to_barrier(p);
}

static void a_rank_may_send_to_itself(void)
{
    make_job((made_job){"self", 3, play_with_own_messages, .rounds = 10});

    CHECK_WITHIN(by_name("self", "mpi_call", "MPI_Barrier", "mpi_wait_ns"), 200 * MS, 1e-6);
    CHECK_EQUAL(by_name("self", "mpi_call", "MPI_Recv", "mpi_wait_ns"), 0);
}

static void play_sleeper(player *p)
{
    play_delay_of(p, ASLEEP, MS);
}

static void a_rank_that_sleeps_has_no_line_blamed(void)
{
    make_job((made_job){"sleeper", 3, play_sleeper, .rounds = 50});

    CHECK_EQUAL(caused_by("sleeper", SOLVE_X), 0);
    CHECK_WITHIN(by_name("sleeper", "module", LP_UNSAMPLED_MODULE, "caused_wait_ns"), 1000 * MS,
                 1e-6);
}

static void play_polling(player *p)
{
    double start_ns = p->now_ns;
    if (p->rank == 1) {
        work(p, SOLVE_Y, 10 * MS);
        send_to(p, 0, 8, 0);
        return;
    }

    made_site test = {.call = TEST_CALL};
    call_until(p, test, start_ns + 10 * MS - LATENCY_NS);
    lp_mpi_span span = call_until(p, test, 0);
    lp_mpi_observe_receive(&span, &(lp_mpi_message){WORLD, 8, clock_at(p, start_ns), 1, 0});
}

static void what_cannot_be_traced_is_empty(void)
{
    make_job((made_job){"partial", 4, play_late_to_barrier, .rounds = 5, .missing_from_1 = 3});
    CHECK(by_rank("partial", 0, "mpi_ns") > 50 * MS, "the calls have no time");
    CHECK(isnan(by_rank("partial", 0, "mpi_wait_ns")), "waiting without the late rank");
    CHECK(isnan(by_rank("partial", 0, "caused_wait_ns")), "blame without the late rank");

    make_job((made_job){"polling", 2, play_polling, .rounds = 5});
    CHECK(isnan(by_name("polling", "mpi_call", "MPI_Test", "mpi_wait_ns")), "polling is traced");
    CHECK_EQUAL(by_name("polling", "mpi_call", "MPI_Send", "mpi_wait_ns"), 0);
}

static void play_halo(player *p)
{
    play_halo_of(p, MS);
}

static void the_matrix_is_sparse_and_bounded(void)
{
    make_job((made_job){"ring", 16, play_halo, .rounds = 3});
    g_autoptr(lp_profile) profile = lp_profile_open(lp_test_scratch("ring"), NULL);
    g_autoptr(lp_table) whole = lp_tabulate_mpi_matrix(LP_WHOLE_RUN_OF(profile), 32, NULL);
    g_autoptr(lp_table) coarse = lp_tabulate_mpi_matrix(LP_WHOLE_RUN_OF(profile), 12, NULL);

    REQUIRE(whole->rows->len == 32);
    CHECK_EQUAL(number_at(whole, 0, "peer"), 1);
    CHECK_EQUAL(number_at(whole, 0, "mpi_sent_bytes"), 3 * 4096);
    CHECK_EQUAL(number_at(whole, 1, "peer"), 15);
    CHECK_EQUAL(number_at(whole, 1, "mpi_sent_messages"), 3);

    REQUIRE(coarse->rows->len == 12);
    CHECK_EQUAL(number_at(coarse, 0, "ranks_each"), 4);
    CHECK_EQUAL(number_at(coarse, 0, "mpi_sent_bytes"), 3 * 3 * (4096 + 64));
}

/* NULL if there is none. */
static const lp_finding *finding_of(const told *t, const char *rule)
{
    const GPtrArray *all = t->summary->findings->worthwhile;
    for (unsigned i = 0; i < all->len; i++)
        if (g_str_equal(((const lp_finding *)all->pdata[i])->rule, rule))
            return all->pdata[i];
    return NULL;
}

static void a_late_rank_is_one_finding(void)
{
    make_job((made_job){"found", 4, play_late_to_barrier, .rounds = 50});
    g_autoptr(told) t = tell("found");
    const lp_finding *finding = finding_of(t, "late-rank");

    REQUIRE(finding);
    CHECK(!finding_of(t, "load-imbalance"), "the delay is told twice");
    CHECK_TEXT(finding->function, "exchange");
    CHECK_CONTAINS(finding->evidence, "rank 2 arrives late, from ");
    CHECK_CONTAINS(finding->evidence, "MPI_Barrier");
    CHECK_NEAR(finding->saving_percent, 100 * 7.5 / 40, 0.1);
}

static void play_exchange_of(player *p, uint64_t bytes)
{
    send_to(p, 1 - p->rank, bytes, 0);
    work(p, SOLVE_X, 2 * LATENCY_NS);
    receive_from(p, (unsigned[]){1 - p->rank}, 1, 0);
}

static void play_small_messages(player *p)
{
    play_exchange_of(p, 8);
}

static void play_large_messages(player *p)
{
    play_exchange_of(p, 2048);
}

static void only_small_messages_are_a_finding(void)
{
    make_job((made_job){"small", 2, play_small_messages, .rounds = 20000});
    make_job((made_job){"large", 2, play_large_messages, .rounds = 20000});
    g_autoptr(told) small = tell("small"), large = tell("large");
    const lp_finding *finding = finding_of(small, "small-messages");

    CHECK(!finding_of(large, "small-messages"), "2 KiB are small");
    REQUIRE(finding);
    CHECK_CONTAINS(finding->evidence, "40,000 calls, most of them MPI_Send, send 8 bytes each");
    CHECK_NEAR(finding->saving_percent, 50 * 15.0 / 16, 0.5);
}

TEST_MAIN(TEST(a_delay_is_charged_to_what_only_the_late_rank_did),
          TEST(hosts_may_be_seconds_apart_and_drift), TEST(waiting_is_followed_back_along_a_chain),
          TEST(messages_alone_set_the_clocks),
          TEST(a_blocked_send_waits_for_its_receiver_and_then_transfers),
          TEST(a_thinned_halo_exchange_keeps_whole_calls),
          TEST(a_day_is_bounded_and_keeps_its_rare_delays), TEST(a_report_may_thin_further),
          TEST(a_rank_may_send_to_itself), TEST(a_rank_that_sleeps_has_no_line_blamed),
          TEST(what_cannot_be_traced_is_empty), TEST(the_matrix_is_sparse_and_bounded),
          TEST(a_late_rank_is_one_finding), TEST(only_small_messages_are_a_finding))
