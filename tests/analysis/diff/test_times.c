#include "analysis/diff/gate.h"
#include "tests/analysis/jobs.h"

#define MS 1e6

/* One run, in milliseconds. With work for a second rank it is a job, whose faster rank waits. */
typedef struct {
    double work[2][2]; /* by rank: in solve_x and solve_y */
    double system, unsampled, queued, blocked;
    gboolean is_old; /* its recorder did not look at the threads */
} run;

static void write_rank(made_rank *rank, const run *r, double slowest)
{
    const double *work = r->work[rank->rank];
    start_rank(rank);
    spend(rank, (stint){.ms = lround(work[0]), .function = 0});
    spend(rank, (stint){.ms = lround(work[1]), .function = 1});
    spend(rank, (stint){.ms = lround(slowest - work[0] - work[1]), .module = MPI_MODULE});

    double user = slowest + r->unsampled, cpu = user + r->system;
    double elapsed = cpu + r->queued + r->blocked;
    for (unsigned event = 0; event < EVENTS; event++)
        put_count(rank->writer, event, lround(user * PERIOD), 1);

    lp_progress_record progress = {.task_ns = lround(cpu * MS), .watched_ns = lround(cpu * MS)};
    if (!r->is_old) {
        progress.measured_ns = lround(elapsed * MS);
        progress.seen_ns = progress.task_ns;
        progress.queued_ns = lround(r->queued * MS);
        progress.idle_ns = lround(r->blocked * MS);
    }
    lp_end_record end = {.time_ns = SECOND + lround(elapsed * MS),
                         .user_ns = lround(user * MS),
                         .system_ns = lround(r->system * MS)};
    lp_writer_put(rank->writer, LP_PROGRESS, &progress);
    lp_writer_put(rank->writer, LP_END, &end);
    CHECK(lp_writer_finish(rank->writer, end.time_ns, NULL), "cannot write rank %d", rank->rank);
    lp_writer_close(rank->writer);
}

static lp_profile *make(run r)
{
    static unsigned made;
    g_autofree char *job = g_strdup_printf("job%u", made++);
    int size = r.work[1][0] > 0 ? 2 : 0;
    double slowest = fmax(r.work[0][0] + r.work[0][1], r.work[1][0] + r.work[1][1]);

    for (int i = 0; i < MAX(size, 1); i++)
        write_rank(&(made_rank){.job = job, .rank = i, .size = size}, &r, slowest);
    return lp_profile_open(lp_test_scratch(job), NULL);
}

static run scaled(run r, double factor)
{
    for (unsigned i = 0; i < 4; i++)
        r.work[i / 2][i % 2] *= factor;
    r.system *= factor;
    return r;
}

static GPtrArray *new_profiles(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)lp_profile_close);
}

/* The runs of a side lie evenly within `spread` of the given one. */
static GPtrArray *make_sides(run base, run new, unsigned repeats, double spread)
{
    GPtrArray *profiles = new_profiles();
    for (unsigned i = 0; i < 2 * repeats; i++) {
        double place = repeats > 1 ? 2.0 * (i % repeats) / (repeats - 1) - 1 : 0;
        g_ptr_array_add(profiles, make(scaled(i < repeats ? base : new, 1 + spread * place)));
    }
    return profiles;
}

/* Returns the exit status. */
static int gate(GPtrArray *profiles, double percent, char **words)
{
    lp_sides sides = {profiles, profiles->len / 2};
    g_autoptr(lp_notes) notes = lp_notes_new();
    g_autoptr(GArray) measures = lp_shared_measures(&sides, NULL, notes, NULL);
    g_autoptr(lp_times) times = lp_compare_times(&sides, NULL);
    g_autoptr(GPtrArray) said = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    gboolean passed = FALSE;

    lp_gate_judge(&(lp_gate){.percent = percent}, &sides, measures, times, &passed, said, &error);
    *words = error ? g_strdup(error->message) : joined(said);
    if (error)
        return 1;
    return passed ? 0 : 3;
}

#define WORK .work = {{200, 200}}

static void the_gate_sees_all_the_time(void)
{
    const struct {
        run new;
        size_t repeats;
        double spread;
        int status;
        const char *words;
    } cases[] = {
        {{.work = {{200, 1000}}}, 1, 0, 3, "(+200%); above all, cycles in solve_y"},
        {{WORK}, 1, 0, 0, "passed"},
        {{WORK, .system = 1200}, 1, 0, 3, "above all, system time went from 0.0 ms to 1.200 s"},
        {{.work = {{100, 100}}, .system = 1400}, 1, 0, 3, "CPU time went from 400.0 ms to 1.600 s"},
        {{WORK, .unsampled = 1200}, 1, 0, 3, "above all, time not sampled"},
        {{WORK, .system = 1200, .is_old = TRUE}, 1, 0, 3, "above all, system time"},
        /* Two noisy runs a side decide no less than one would. */
        {{WORK, .system = 1200}, 2, 0.2, 3, "above all, system time"},
        {{WORK, .system = 80}, 5, 0.01, 3, "above all, system time"},
        {{WORK, .system = 80}, 1, 0, 1, "cannot compare"},
        {{WORK, .system = 80}, 3, 0.2, 1, "more runs a side would decide"},
        {{WORK, .system = 12}, 3, 0.2, 0, "passed"},
        {{WORK, .blocked = 400}, 3, 0.01, 3, "above all, blocked time"},
        {{WORK, .blocked = 4000}, 1, 0, 1, "above all, blocked time"},
        {{WORK, .queued = 400}, 3, 0.01, 1, "quieter machine"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) profiles =
            make_sides((run){WORK}, cases[i].new, cases[i].repeats, cases[i].spread);
        g_autofree char *words = NULL;
        int status = gate(profiles, 5, &words);
        CHECK(status == cases[i].status, "case %zu gave %d: %s", i, status, words);
        CHECK_CONTAINS(words, cases[i].words);
    }
}

static void the_advised_runs_decide(void)
{
    const run base = {WORK}, new = {WORK, .system = 100};
    g_autoptr(GPtrArray) few = make_sides(base, new, 3, 0.15);
    g_autofree char *advice = NULL, *words = NULL;
    REQUIRE(gate(few, 5, &advice) == 1 && strstr(advice, "about "));

    unsigned more = g_ascii_strtoull(strstr(advice, "about ") + strlen("about "), NULL, 10);
    CHECK(more >= 1 && more <= 20, "%s", advice);
    g_autoptr(GPtrArray) enough = make_sides(base, new, 3 + more, 0.15);
    CHECK_EQUAL(gate(enough, 5, &words), 3);
}

static void a_better_balance_is_beyond_noise(void)
{
    const run uneven = {.work = {{2000}, {4600}}}, even = {.work = {{3300}, {3300}}};
    const struct {
        lp_time time;
        double base, new;
    } wanted[] = {{LP_TIME_ELAPSED, 4600, 3300},
                  {LP_TIME_CPU, 9200, 6600},
                  {LP_TIME_SLOWEST_RANK, 4600, 3300},
                  {LP_TIME_IMBALANCE, 1300, 0},
                  {LP_TIME_WAITING, 2600, 0}};

    for (unsigned repeats = 1; repeats <= 2; repeats++) {
        g_autoptr(GPtrArray) profiles = make_sides(uneven, even, repeats, 0.03);
        g_autoptr(lp_times) times = lp_compare_times(&(lp_sides){profiles, repeats}, NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++) {
            const lp_change *change = &times->of[wanted[i].time].change;
            CHECK_NEAR(change->contrast.base / MS, wanted[i].base, 1);
            CHECK_NEAR(change->contrast.new / MS, wanted[i].new, 1);
            CHECK_EQUAL(change->verdict, LP_BETTER);
        }
    }

    g_autoptr(GPtrArray) undone = make_sides(even, uneven, 1, 0);
    g_autofree char *words = NULL;
    CHECK_EQUAL(gate(undone, 5, &words), 3);
    CHECK_CONTAINS(words, "slowest rank");
}

static void what_was_not_measured_is_empty(void)
{
    const run old = {WORK, .queued = 100, .blocked = 200, .is_old = TRUE};
    g_autoptr(GPtrArray) profiles = make_sides(old, (run){WORK, .blocked = 50}, 1, 0);
    g_autoptr(lp_times) times = lp_compare_times(&(lp_sides){profiles, 1}, NULL);

    CHECK(isnan(times->of[LP_TIME_QUEUED].change.contrast.base), "the old side has no such time");
    CHECK(isnan(times->of[LP_TIME_IMBALANCE].change.contrast.new), "there are no ranks");
    CHECK_NEAR(times->of[LP_TIME_BLOCKED].change.contrast.new / MS, 50, 1e-6);
    CHECK_NEAR(times->of[LP_TIME_NOT_RUNNING].change.contrast.base / MS, 300, 1e-6);
}

/* Log-normal, by Box and Muller's method. */
static double noise(GRand *random, double deviation)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));
    return exp(deviation * radius * cos(2 * G_PI * g_rand_double(random)));
}

/* The machine's speed varies by 10%, and each part by more. One run in five waits for a CPU,
 * one in ten shares a core, and one in twenty stalls on a disk. */
static run noisy_run(GRand *random)
{
    run r = {.work = {{60 * noise(random, 0.1), 40 * noise(random, 0.1)}},
             .system = 20 * noise(random, 0.3),
             .unsampled = 3 * noise(random, 0.3),
             .blocked = 5 * noise(random, 0.5)};
    if (g_rand_int_range(random, 0, 5) == 0)
        r.queued = 100 * noise(random, 0.5);
    if (g_rand_int_range(random, 0, 20) == 0)
        r.blocked += 200;
    if (g_rand_int_range(random, 0, 10) == 0)
        r = scaled(r, 2);
    return scaled(r, noise(random, 0.1));
}

/* Moves so many, drawn at random, to the front, and gives those. */
static GPtrArray *draw(GPtrArray *pool, unsigned count, GRand *random)
{
    GPtrArray *drawn = g_ptr_array_new();
    for (unsigned i = 0; i < count; i++) {
        int other = g_rand_int_range(random, (int)i, (int)pool->len);
        g_ptr_array_add(drawn, pool->pdata[other]);
        pool->pdata[other] = pool->pdata[i];
        pool->pdata[i] = drawn->pdata[i];
    }
    return drawn;
}

static void identical_code_fails_at_most_2_gates_in_100(void)
{
    enum { POOL = 100, GATES = 200 };
    static const struct {
        unsigned repeats;
        double percent;
    } settings[] = {{1, 5}, {2, 5}, {3, 0}, {5, 5}};

    GRand *random = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) pool = new_profiles();
    while (pool->len < POOL)
        g_ptr_array_add(pool, make(noisy_run(random)));

    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        unsigned failures = 0;
        for (unsigned j = 0; j < GATES; j++) {
            g_autoptr(GPtrArray) profiles = draw(pool, 2 * settings[i].repeats, random);
            g_autofree char *words = NULL;
            failures += gate(profiles, settings[i].percent, &words) == 3;
        }
        CHECK(failures <= 2 * GATES / 100, "with %u runs a side, %u of %d gates of %g%% failed",
              settings[i].repeats, failures, GATES, settings[i].percent);
    }
    g_rand_free(random);
}

TEST_MAIN(TEST(the_gate_sees_all_the_time), TEST(the_advised_runs_decide),
          TEST(a_better_balance_is_beyond_noise), TEST(what_was_not_measured_is_empty),
          TEST(identical_code_fails_at_most_2_gates_in_100))
