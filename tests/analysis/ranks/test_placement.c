/* The warnings on where ranks and threads ran, on the machine of jobs.h. */
#include "tests/analysis/jobs.h"

#define ON(thread_, cpu_, from)                                                                    \
    {                                                                                              \
        50, .thread = (thread_), .cpu = (cpu_), .from_ms = (from)                                  \
    }

/* The warnings without their advice. */
static char *faults_in(const char *job)
{
    g_autoptr(told) t = tell(job);
    g_autoptr(GRegex) advice = g_regex_new("(, so|:) [^|]*", 0, 0, NULL);
    return g_regex_replace_literal(advice, t->warnings, -1, 0, "", 0, NULL);
}

static void ranks_are_judged_by_binding_and_samples(void)
{
#define SHARE "ranks or threads share a core "
#define FLOAT "ranks or threads float unbound "
#define STRADDLE "ranks straddle NUMA nodes "
    static const struct {
        const char *wanted;
        struct {
            const char *binding;
            stint stints[3];
            const char *host;
        } ranks[2];
    } cases[] = {
        {"", {{"0", .stints = {ON(0, 0, 0)}}, {"1,9", .stints = {ON(0, 1, 0), ON(0, 9, 50)}}}},
        {"", {{"0", {ON(0, 0, 0)}, "a"}, {"0", {ON(0, 0, 0)}, "b"}}},
        {SHARE "(ranks 0-1)", {{"0", .stints = {ON(0, 0, 0)}}, {"8", .stints = {ON(0, 8, 0)}}}},
        {SHARE "(rank 1)",
         {{"0", .stints = {ON(0, 0, 0)}}, {"1", .stints = {ON(0, 1, 0), ON(1, 1, 0)}}}},
        /* One thread after the other. */
        {"", {{"0", .stints = {ON(0, 0, 0)}}, {"1", .stints = {ON(0, 1, 0), ON(1, 1, 50)}}}},
        {"", {{"0-3", .stints = {ON(0, 0, 0)}}, {"0-3", .stints = {ON(0, 1, 0)}}}},
        {FLOAT "(rank 1)",
         {{"0-3", .stints = {ON(0, 0, 0)}}, {"0-3", .stints = {ON(0, 1, 0), ON(0, 2, 50)}}}},
        {FLOAT "(ranks 0-1)",
         {{"0-15", .stints = {ON(0, 0, 0)}}, {"0-15", .stints = {ON(0, 5, 0)}}}},
        {STRADDLE "(rank 1)", {{"0", .stints = {ON(0, 0, 0)}}, {"3-4", .stints = {ON(0, 3, 0)}}}},
        {STRADDLE "(rank 0)",
         {{"0-15", {ON(0, 0, 0), ON(1, 4, 0)}, "a"}, {"0-15", {ON(0, 0, 0), ON(1, 1, 0)}, "b"}}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *job = g_strdup_printf("ranks%zu", i);
        for (int rank = 0; rank < 2; rank++) {
            made_rank r = {job, rank, 2, cases[i].ranks[rank].host,
                           .binding = cases[i].ranks[rank].binding};
            start_rank(&r);
            for (const stint *s = cases[i].ranks[rank].stints; s->ms; s++)
                spend(&r, *s);
            end_rank(&r, ENDED);
        }
        g_autofree char *faults = faults_in(job);
        CHECK(g_str_equal(faults, cases[i].wanted), "case %zu gives '%s'", i, faults);
    }
}

static void only_openmp_threads_of_a_process_are_judged(void)
{
    for (int openmp = 0; openmp < 2; openmp++) {
        made_rank r = {openmp ? "openmp" : "pthreads", .binding = "0-15"};
        start_rank(&r);
        spend(&r, (stint)ON(0, 2, 0));
        spend(&r, (stint){50, openmp ? OPENMP_MODULE : OWN_MODULE, .thread = 1, .cpu = 10});
        end_rank(&r, ENDED);
        g_autofree char *faults = faults_in(r.job);
        CHECK_TEXT(faults, openmp ? "threads share a core" : "");
    }
}

TEST_MAIN(TEST(ranks_are_judged_by_binding_and_samples),
          TEST(only_openmp_threads_of_a_process_are_judged))
