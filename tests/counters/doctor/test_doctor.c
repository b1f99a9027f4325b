/* The verdicts of `doctor`, on given hosts and counts. */
#include "counters/doctor/host.h"
#include "counters/doctor/self_test.h"
#include "counters/doctor/workloads.h"
#include "tests/unit.h"

#include <errno.h>

static const lp_host healthy = {.paranoid = 2,
                                .mlock_kb = 516,
                                .max_sample_rate = 100000,
                                .locked_bytes = 64 << 10,
                                .descriptors = 4096,
                                .cpus = 384,
                                .ring_bytes = 260 << 10};

/* Only the named check finds fault, and its fix has these words. */
static void expect(lp_host host, const char *name, lp_check_status status, const char *fix)
{
    g_autoptr(GPtrArray) checks = lp_checks_new();
    lp_check_host(checks, &host);
    unsigned found = 0;
    for (unsigned i = 0; i < checks->len; i++) {
        const lp_check *check = checks->pdata[i];
        if (g_strcmp0(check->name, name) != 0) {
            CHECK(check->status <= LP_CHECK_OK && !check->fix, "%s", check->finding);
            continue;
        }
        found++;
        CHECK_EQUAL(check->status, status);
        CHECK_CONTAINS(check->fix, fix);
    }
    CHECK_EQUAL(found, name != NULL);
    CHECK_EQUAL(lp_checks_failed(checks), status == LP_CHECK_FAILED);
}

#define WITH(...)                                                                                  \
    ({                                                                                             \
        lp_host host = healthy;                                                                    \
        __VA_ARGS__;                                                                               \
        host;                                                                                      \
    })

static void a_refusal_is_blamed_on_its_cause(void)
{
    expect(healthy, NULL, LP_CHECK_OK, NULL);
    expect(WITH(host.seccomp = TRUE), NULL, LP_CHECK_OK, NULL);
    expect(WITH(host.paranoid = -1), NULL, LP_CHECK_OK, NULL);
    expect(WITH(host.paranoid = 3), "paranoid", LP_CHECK_WARNING, "perf_event_paranoid=2");
    expect(WITH(host.paranoid = 4, host.open_errno = EACCES, host.seccomp = TRUE), "paranoid",
           LP_CHECK_FAILED, "perf_event_paranoid=2");
    expect(WITH(host.open_errno = EPERM, host.seccomp = TRUE), "container", LP_CHECK_FAILED,
           "PERFMON");
    expect(WITH(host.open_errno = EACCES), "container", LP_CHECK_FAILED, "SELinux");
}

static void tight_limits_are_warnings(void)
{
    expect(WITH(host.nmi_watchdog = 1), "nmi-watchdog", LP_CHECK_WARNING, "nmi_watchdog=0");
    expect(WITH(host.nmi_watchdog = LP_SETTING_ABSENT), NULL, LP_CHECK_OK, NULL);
    expect(WITH(host.mlock_kb = 8), "locked-memory", LP_CHECK_WARNING, "ulimit -l");
    expect(WITH(host.mlock_kb = 8, host.locked_bytes = UINT64_MAX), NULL, LP_CHECK_OK, NULL);
    expect(WITH(host.descriptors = 1024), "descriptors", LP_CHECK_WARNING, "nofile");
    expect(WITH(host.max_sample_rate = 1000), "sample-rate", LP_CHECK_WARNING, "max_sample_rate");
}

static void counts_are_judged_by_the_known_answer(void)
{
    static const struct {
        const char *event;
        double measured;
        lp_check_status status;
        const char *words;
    } cases[] = {
        {"instructions", LP_INSTRUCTIONS + 30, LP_CHECK_OK, "trusted"},
        {"Papi_Tot_Ins", LP_INSTRUCTIONS * 1.01, LP_CHECK_FAILED, "not trusted"},
        {"branches", LP_TURNS * 2, LP_CHECK_FAILED, "not trusted"},
        {"branch_misses", LP_TURNS * 0.49, LP_CHECK_OK, "trusted"},
        {"branch-misses", 100, LP_CHECK_WARNING, "not trusted"},
        {"cache-misses", LP_PAGES * 1.1, LP_CHECK_OK, "trusted"},
        {"PAPI_L1_DCM", 0, LP_CHECK_FAILED, "stays at zero"},
        {"cycles", 0, LP_CHECK_FAILED, "stays at zero"},
        {"r3", 0, LP_CHECK_WARNING, "stays at zero"},
        {NULL, 7, LP_CHECK_OK, "no known answer"},
    };
    if (!LP_KERNELS_ARE_EXACT) {
        lp_test_skip("the kernels are exact only on x86-64 and AArch64");
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) checks = lp_checks_new();
        lp_judge_count(checks, "label", cases[i].event, cases[i].measured);
        const lp_check *check = checks->pdata[0];
        CHECK(check->status == cases[i].status, "case %zu: %s", i, check->finding);
        CHECK_CONTAINS(check->finding, cases[i].words);
    }
}

TEST_MAIN(TEST(a_refusal_is_blamed_on_its_cause), TEST(tight_limits_are_warnings),
          TEST(counts_are_judged_by_the_known_answer))
