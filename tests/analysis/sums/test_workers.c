/* What other threads read after the caller's has done the look-ups. */
#include "analysis/base/parallel.h"
#include "analysis/timing/code_roles.h"
#include "tests/analysis/jobs.h"

enum { STEPS = 2000, RANKS = 7, SLOT_MS = 100 };

typedef struct {
    GThread *caller;
    unsigned prepared, taken;
    unsigned squares[STEPS], successors[STEPS];
    gboolean is_orderly;
} progress;

static void square(unsigned index, void *data)
{
    progress *p = data;
    p->is_orderly &= g_thread_self() == p->caller && index == p->prepared;
    p->squares[index] = index * index;
    p->prepared++;
}

static void *add_one(unsigned index, void *data)
{
    progress *p = data;
    p->successors[index] = p->squares[index] + 1;
    return &p->successors[index];
}

static void check_result(unsigned index, void *result, void *data)
{
    progress *p = data;
    p->is_orderly &= index == p->taken && *(unsigned *)result == index * index + 1;
    p->taken++;
}

static void work_is_prepared_before_it_is_made(void)
{
    static const unsigned counts[] = {0, 1, 2, 5, STEPS};

    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        progress p = {.caller = g_thread_self(), .is_orderly = TRUE};
        lp_work_prepared(square, &(lp_work){add_one, check_result, &p}, counts[i]);
        CHECK(p.is_orderly, "%u steps were out of order", counts[i]);
        CHECK_EQUAL(p.taken, counts[i]);
    }
}

/* In the first slot, rank n computes for 10 (n + 1) ms in two functions, and then waits. */
static lp_profile *open_job(const char *job)
{
    for (unsigned rank = 0; rank < RANKS; rank++) {
        made_rank r = {.job = job, .rank = (int)rank, .size = RANKS};
        unsigned half_ms = 5 * (rank + 1);
        start_rank(&r);
        spend(&r, (stint){.ms = half_ms});
        spend(&r, (stint){.ms = half_ms, .function = 1, .from_ms = half_ms});
        spend(&r, (stint){.ms = SLOT_MS, .module = MPI_MODULE, .from_ms = SLOT_MS});
        end_rank(&r, ENDED);
    }
    return lp_profile_open(lp_test_scratch(job), NULL);
}

static void check_timeline(const lp_profile *profile)
{
    lp_query query = {.by = "time,rank,activity", .interval_ns = SLOT_MS * UINT64_C(1000000)};
    g_autoptr(lp_table) rows = lp_query_run(LP_WHOLE_RUN_OF(profile), &query, NULL);
    REQUIRE(rows);
    CHECK_EQUAL(rows->rows->len, 2 * RANKS);

    for (unsigned i = 0; i < rows->rows->len; i++) {
        gboolean waits = lp_table_get(rows, i, "time").number > 0;
        double work_ms = 10 * (lp_table_get(rows, i, "rank").number + 1);
        CHECK_TEXT(lp_table_get(rows, i, "activity").text, waits ? "mpi" : "compute");
        CHECK_EQUAL(lp_table_get(rows, i, "cycles_samples").number, waits ? SLOT_MS : work_ms);
    }
}

static void a_timeline_is_right_with_digests_and_without(void)
{
    g_autoptr(lp_profile) profile = open_job("timeline");
    REQUIRE(profile);
    CHECK(!lp_digests_have(profile->digests, profile->parts->pdata[0]), "a digest came early");
    check_timeline(profile);

    lp_table_free(lp_query_run(LP_WHOLE_RUN_OF(profile), &(lp_query){.by = "rank"}, NULL));
    CHECK(lp_digests_have(profile->digests, profile->parts->pdata[0]), "no digest was kept");
    check_timeline(profile);
}

static void sealed_roles_tell_of_a_new_sample(void)
{
    g_autoptr(lp_profile) profile = open_job("roles");
    REQUIRE(profile);
    const lp_question *question = LP_WHOLE_RUN_OF(profile);
    const lp_part *part = profile->parts->pdata[0];
    g_autoptr(lp_sums) sums = lp_sums_of(question, part, LP_NEEDS_MODULE, 0);
    g_autoptr(lp_code_roles) roles = lp_code_roles_new(question, part, sums);
    const lp_sample in_mpi = {.module = MPI_MODULE, .offset = 64};

    lp_code_roles_seal(roles);
    lp_code_role_of(roles, &in_mpi);
    CHECK(!lp_code_roles_unseal(roles), "the new sample went unnoticed");
    CHECK_EQUAL(lp_code_role_of(roles, &in_mpi)->doing, LP_IN_MPI);

    lp_code_roles_seal(roles);
    CHECK_EQUAL(lp_code_role_of(roles, &in_mpi)->doing, LP_IN_MPI);
    CHECK(lp_code_roles_unseal(roles), "a known sample counted as new");
}

TEST_MAIN(TEST(work_is_prepared_before_it_is_made),
          TEST(a_timeline_is_right_with_digests_and_without),
          TEST(sealed_roles_tell_of_a_new_sample))
