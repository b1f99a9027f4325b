#include "analysis/diff/scaling_factors.h"
#include "analysis/ranks/efficiency_table.h"
#include "analysis/timing/slowest.h"
#include "tests/analysis/jobs.h"

#define MS UINT64_C(1000000)
#define WITHIN 0.02

enum { LOADER_MODULE = 20, LIBC_MODULE, LINKER_MODULE };
enum { MAIN_THREAD_ID = 1, START_MS = 1000 };

static void start(made_rank *r)
{
    start_rank(r);
    lp_writer_put(r->writer, LP_MODULE,
                  &(lp_module_record){.id = LOADER_MODULE, .path = "/made/up/libpmix.so.2"});
    lp_writer_put(r->writer, LP_MODULE,
                  &(lp_module_record){.id = LIBC_MODULE, .path = "/made/up/libc.so.6"});
}

/* What the recorder has seen of the main thread, whose time is otherwise spent asleep. */
typedef struct {
    unsigned life_ms, queued_ms, held_ms, mib;
} looks;

static void end(made_rank *r, looks seen)
{
    lp_writer_put(r->writer, LP_USAGE,
                  &(lp_usage_record){.thread = MAIN_THREAD_ID,
                                     .from_ns = START_MS * MS,
                                     .to_ns = (START_MS + seen.life_ms) * MS,
                                     .running_ns = r->totals[CYCLES] / PERIOD * MS,
                                     .queued_ns = seen.queued_ms * MS,
                                     .held_ns = seen.held_ms * MS,
                                     .max_rss_bytes = (uint64_t)seen.mib << 20});
    end_rank(r, (lp_end_record){.time_ns = (START_MS + seen.life_ms) * MS});
}

static lp_efficiency *assess(const char *job, char *const *where)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(lp_profile) profile = lp_profile_open(lp_test_scratch(job), &error);
    lp_efficiency *e = profile ? lp_efficiency_new(LP_WHOLE_RUN_OF(profile), where, &error) : NULL;
    if (!e)
        g_error("%s", error->message);
    return e;
}

typedef enum { SPINNING, SLEEPING, QUEUED, IN_OWN_IO } way_to_wait;

/* Three steps of 400 ms, which each rank begins with work and ends with a wait. */
static void make_lockstep(const char *job, way_to_wait way)
{
    static const unsigned work_ms[2][3] = {{250, 50, 50}, {150, 350, 400}};

    for (int rank = 0; rank < 2; rank++) {
        made_rank r = {.job = job, .rank = rank, .size = 2};
        start(&r);
        spend(&r, (stint){.ms = 1, .module = MPI_MODULE});

        unsigned waited_ms = 0;
        for (unsigned step = 0; step < 3; step++) {
            unsigned ms = work_ms[rank][step];
            spend(&r, (stint){.ms = ms, .from_ms = 400 * step + 1});
            if (way == SPINNING)
                spend(&r, (stint){400 - ms, MPI_MODULE, .from_ms = 400 * step + ms + 1});
            waited_ms += 400 - ms;
        }
        end(&r, (looks){1201, way == QUEUED ? waited_ms : 0, way == IN_OWN_IO ? waited_ms : 0,
                        100 * (rank + 1)});
    }
}

static void figures_hold_however_ranks_wait(void)
{
    const char *jobs[] = {[SPINNING] = "spinning", [SLEEPING] = "sleeping", [QUEUED] = "queued"};
    for (way_to_wait way = SPINNING; way <= QUEUED; way++) {
        make_lockstep(jobs[way], way);
        g_autoptr(lp_efficiency) e = assess(jobs[way], NULL);

        CHECK_NEAR(e->load_balance, 625.0 / 900, WITHIN);
        CHECK_NEAR(e->serialisation, 900.0 / 1000, WITHIN);
        CHECK_NEAR(e->transfer, 1000.0 / 1200, WITHIN);
        CHECK_NEAR(e->mpi_share, 1 - 625.0 / 1200, WITHIN);
        CHECK_NEAR(e->parallel, e->load_balance * e->communication * e->thread, 1e-9);
        CHECK_NEAR(e->communication, e->serialisation * e->transfer, 1e-9);
        CHECK_EQUAL(e->slowest->rank, 1);
        CHECK_EQUAL(e->max_rss_bytes, 200 << 20);
        CHECK_EQUAL(e->max_host_rss_bytes, 300 << 20);
    }
}

static void a_ranks_own_io_is_not_mpi(void)
{
    make_lockstep("io", IN_OWN_IO);
    g_autoptr(lp_efficiency) e = assess("io", NULL);
    const lp_rank_time *last = &g_array_index(e->ranks, lp_rank_time, 1);
    CHECK_NEAR(last->mpi_seconds, 0, WITHIN);

    g_autofree char *text = lp_job_time_text(e);
    CHECK_CONTAINS(text, "blocked");
}

static void a_shared_cpu_stretches_work_and_waits_alike(void)
{
    made_rank r = {.job = "shared", .size = 1};
    start(&r);
    for (unsigned slice = 0; slice < 100; slice++) {
        gboolean waits = slice >= 20 && slice < 80;
        spend(&r, (stint){4, waits ? MPI_MODULE : 0, .from_ms = 12 * slice + 1});
    }
    end(&r, (looks){.life_ms = 1200, .queued_ms = 800});

    g_autoptr(lp_efficiency) e = assess("shared", NULL);
    CHECK_NEAR(e->mpi_share, 0.6, WITHIN);
    CHECK_NEAR(e->queued_share, 0.4 * 2 / 3, WITHIN);
}

static void start_up_and_finalisation_are_apart(void)
{
    made_rank r = {.job = "phases", .size = 1};
    start(&r);
    spend(&r, (stint){.ms = 50, .from_ms = 1});
    spend(&r, (stint){10, LOADER_MODULE, .from_ms = 51});
    spend(&r, (stint){.ms = 600, .from_ms = 301});
    spend(&r, (stint){5, LOADER_MODULE, .from_ms = 901});
    spend(&r, (stint){.ms = 1, .from_ms = 995});
    end(&r, (looks){.life_ms = 1000});

    g_autoptr(lp_efficiency) e = assess("phases", NULL);
    CHECK_NEAR(e->startup_seconds, 0.3, 0.005);
    CHECK_NEAR(e->finalisation_seconds, 0.1, 0.005);
    CHECK_NEAR(e->parallel, 1, WITHIN);
}

static void the_first_to_work_may_have_no_sample_in_init(void)
{
    for (int rank = 0; rank < 2; rank++) {
        made_rank r = {.job = "unseen", .rank = rank, .size = 2};
        start(&r);
        if (rank == 1)
            spend(&r, (stint){10, LOADER_MODULE, .from_ms = 51});
        spend(&r, (stint){.ms = 400, .from_ms = 201 + 400 * rank});
        spend(&r, (stint){1, MPI_MODULE, .from_ms = 601 + 400 * rank});
        end(&r, (looks){.life_ms = 1002});
    }

    g_autoptr(lp_efficiency) e = assess("unseen", NULL);
    CHECK_NEAR(e->startup_seconds, 0.2, 0.005);
    CHECK_NEAR(e->mpi_share, 0.5, WITHIN);
}

static void a_rank_without_samples_in_mpi_waits_there_too(void)
{
    made_rank first = {.job = "silent", .rank = 0, .size = 2};
    start(&first);
    spend(&first, (stint){.ms = 500, .from_ms = 1});
    end(&first, (looks){.life_ms = 1001});

    made_rank second = {.job = "silent", .rank = 1, .size = 2};
    start(&second);
    spend(&second, (stint){500, MPI_MODULE, .from_ms = 1});
    spend(&second, (stint){.ms = 500, .from_ms = 501});
    end(&second, (looks){.life_ms = 1001});

    g_autoptr(lp_efficiency) e = assess("silent", NULL);
    CHECK_NEAR(e->mpi_share, 0.5, WITHIN);
}

static void a_stray_sample_before_loading_is_start_up(void)
{
    made_rank r = {.job = "stray", .size = 1};
    start(&r);
    lp_writer_put(r.writer, LP_MODULE,
                  &(lp_module_record){.id = LINKER_MODULE, .path = "/made/up/ld-linux.so.2"});
    spend(&r, (stint){.ms = 1, .from_ms = 1});
    spend(&r, (stint){10, LINKER_MODULE, .from_ms = 51});
    spend(&r, (stint){1, MPI_MODULE, .from_ms = 61});
    spend(&r, (stint){.ms = 700, .from_ms = 301});
    end(&r, (looks){.life_ms = 1001});

    g_autoptr(lp_efficiency) e = assess("stray", NULL);
    CHECK_NEAR(e->startup_seconds, 0.3, 0.005);
}

static void copies_belong_to_the_code_around_them(void)
{
    made_rank r = {.job = "copies", .size = 1};
    start(&r);
    for (unsigned turn = 0; turn < 100; turn++) {
        gboolean waits = turn >= 10 && turn < 90;
        spend(&r, (stint){2, waits ? MPI_MODULE : 0, .from_ms = 10 * turn + 1});
        spend(&r, (stint){8, LIBC_MODULE, .from_ms = 10 * turn + 3});
    }
    end(&r, (looks){.life_ms = 1001});

    g_autoptr(lp_efficiency) e = assess("copies", NULL);
    CHECK_NEAR(e->mpi_share, 0.8, WITHIN);
}

static void serial_code_counts_and_helpers_do_not(void)
{
    made_rank r = {.job = "hybrid", .size = 1};
    start(&r);
    spend(&r, (stint){.ms = 1000, .from_ms = 1});
    spend(&r, (stint){.ms = 200, .thread = 2, .from_ms = 801});
    spend(&r, (stint){100, MPI_MODULE, .thread = 1, .from_ms = 1});
    end(&r, (looks){.life_ms = 1001});

    g_autoptr(lp_efficiency) e = assess("hybrid", NULL);
    CHECK_EQUAL(e->threads, 2);
    CHECK_NEAR(e->thread, 0.6, WITHIN);
    CHECK_NEAR(e->serial_code, 0.6, WITHIN);
    CHECK_NEAR(e->slowest->serial_seconds, 0.8, WITHIN);
    CHECK_NEAR(e->communication, 1, WITHIN);
}

static void conditions_choose_whole_ranks(void)
{
    make_lockstep("chosen", SPINNING);
    g_autoptr(lp_efficiency) e = assess("chosen", (char *[]){"rank=1", NULL});
    CHECK_EQUAL(e->ranks->len, 1);
    CHECK_NEAR(e->parallel, 0.75, WITHIN);

    /* Its last wait is no part of the finalisation. */
    make_lockstep("chosen_asleep", SLEEPING);
    g_autoptr(lp_efficiency) asleep = assess("chosen_asleep", (char *[]){"rank=0", NULL});
    CHECK_NEAR(asleep->parallel, 350.0 / 1200, WITHIN);

    g_autoptr(GError) error = NULL;
    CHECK(!lp_efficiency_check((char *[]){"function=main", NULL}, &error), "a function is taken");
}

static void a_brief_run_has_no_figures(void)
{
    made_rank r = {.job = "brief", .size = 1};
    start(&r);
    spend(&r, (stint){.ms = 5, .from_ms = 1});
    end(&r, (looks){.life_ms = 10});

    g_autoptr(lp_efficiency) e = assess("brief", NULL);
    CHECK(isnan(e->parallel) && !e->slowest, "it is %g", e->parallel);
}

enum { MANY_RANKS = 2048, SLOTS = 500, TURN_SLOTS = 100 };

/* Two samples a slot find a rank at work half the time, or always if it is the slow one. */
static lp_slowest *noisy_ranks(int always_slow, gboolean in_turns)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    lp_slowest *slowest = lp_slowest_new(SLOTS);
    for (int rank = 0; rank < MANY_RANKS; rank++) {
        float shares[SLOTS];
        for (int slot = 0; slot < SLOTS; slot++) {
            gboolean is_slow = rank == always_slow || (in_turns && rank == slot / TURN_SLOTS);
            int at_work = g_rand_int_range(random, 0, 2);
            at_work += g_rand_int_range(random, 0, 2);
            shares[slot] = is_slow ? 1 : (float)at_work / 2;
        }
        lp_slowest_add(slowest, shares);
    }
    return slowest;
}

static void noise_of_many_ranks_is_no_imbalance(void)
{
    g_autoptr(lp_slowest) even = noisy_ranks(-1, FALSE);
    CHECK_NEAR(lp_slowest_overall(even) / SLOTS, 0.5, 0.01);
    CHECK_NEAR(lp_slowest_by_turns(even) / SLOTS, 0.5, 0.03);

    g_autoptr(lp_slowest) one_slow = noisy_ranks(77, FALSE);
    CHECK_NEAR(lp_slowest_overall(one_slow) / SLOTS, 1, 0.01);

    g_autoptr(lp_slowest) in_turns = noisy_ranks(-1, TRUE);
    CHECK_NEAR(lp_slowest_overall(in_turns) / SLOTS, 0.6, 0.05);
    CHECK_NEAR(lp_slowest_by_turns(in_turns) / SLOTS, 1, 0.05);
}

static void a_scaling_study_names_the_factor_that_fell(void)
{
    made_rank r = {.job = "alone", .size = 1};
    start(&r);
    spend(&r, (stint){.ms = 1000, .from_ms = 1});
    end(&r, (looks){.life_ms = 1001});
    make_lockstep("pair", SPINNING);

    g_autoptr(GPtrArray) profiles =
        g_ptr_array_new_with_free_func((GDestroyNotify)lp_profile_close);
    g_ptr_array_add(profiles, lp_profile_open(lp_test_scratch("pair"), NULL));
    g_ptr_array_add(profiles, lp_profile_open(lp_test_scratch("alone"), NULL));
    g_autoptr(lp_table) factors = lp_tabulate_factors(profiles, (double[]){2, 1}, NULL);
    g_autofree char *text = lp_fallen_factor_text(factors);
    CHECK_CONTAINS(text, "from 100% to 52%. What falls most is load balance, from 100% to 69%");
}

TEST_MAIN(TEST(figures_hold_however_ranks_wait), TEST(a_ranks_own_io_is_not_mpi),
          TEST(a_shared_cpu_stretches_work_and_waits_alike),
          TEST(start_up_and_finalisation_are_apart),
          TEST(a_rank_without_samples_in_mpi_waits_there_too),
          TEST(a_stray_sample_before_loading_is_start_up),
          TEST(the_first_to_work_may_have_no_sample_in_init),
          TEST(copies_belong_to_the_code_around_them), TEST(serial_code_counts_and_helpers_do_not),
          TEST(conditions_choose_whole_ranks), TEST(a_brief_run_has_no_figures),
          TEST(noise_of_many_ranks_is_no_imbalance),
          TEST(a_scaling_study_names_the_factor_that_fell))
