/* The input is the files below, between NUL bytes, and last a term of an event. */
#include "counters/pmu/cpu_id.h"
#include "counters/pmu/terms.h"
#include "sampling/ceilings/surroundings.h"
#include "tests/fuzz/support.h"

static const char *const paths[] = {
    "proc/cpuinfo",
    "sys/devices/system/cpu/cpu0/regs/identification/midr_el1",
    "proc/meminfo",
    "proc/self/cgroup",
    "sys/fs/cgroup/job/memory.max",
    "sys/fs/cgroup/job/memory.current",
    "sys/fs/cgroup/job/memory.stat",
    "pmu/format/event",
    "pmu/events/loads",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lp_fuzz_start_afresh();
    gboolean leaves_folder = memmem(data, size, "..", 2) != NULL;
    if (leaves_folder)
        return 0;

    g_auto(GStrv) pieces = lp_fuzz_pieces(data, size, G_N_ELEMENTS(paths) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (*pieces[i])
            lp_fuzz_write(paths[i], pieces[i], strlen(pieces[i]));

    g_free(lp_cpu_id_read("./", 0));
    lp_memory_room_bytes("./");

    lp_configs configs = {0};
    g_auto(GStrv) terms = lp_terms_of_event("pmu", "loads");
    for (char **term = terms; term && *term; term++)
        lp_term_apply("pmu", *term, &configs, NULL);

    g_autoptr(GError) error = NULL;
    gboolean is_applied = lp_term_apply("pmu", pieces[G_N_ELEMENTS(paths)], &configs, &error);
    g_assert_true(is_applied == !error);
    return 0;
}
