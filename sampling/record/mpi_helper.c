#include "sampling/record/mpi_helper.h"

#include "base/wildcard.h"

/* A helper sleeps in its event loop, a few calls deep. */
enum { MOST_FRAMES = 24 };

static gboolean has_name(const lp_module *module, const char *pattern)
{
    const char *slash = strrchr(lp_module_path(module), '/');
    return slash && strstr(slash, ".so") &&
           lp_wildcard_matches(pattern, slash + 1, strcspn(slash + 1, "."));
}

static gboolean is_of_mpi(const lp_module *module)
{
    static const char *const libraries[] = {
        "libmpi",    "libmpich*", "libmpi_gnu_*", "libmpi_cray", "libopen-pal*", "libopen-rte*",
        "mca_btl_*", "libpmix*",  "libucs",       "libfabric",   "libpsm2",      "libhcoll",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        if (has_name(module, libraries[i]))
            return TRUE;
    return FALSE;
}

static gboolean serves_anyone(const lp_module *module)
{
    return lp_module_is_libc(module) || lp_module_is_probes(module) ||
           has_name(module, "libevent*");
}

gboolean lp_is_mpi_helper(const lp_thread *thread, lp_frame_state state, gboolean is_in_epoll)
{
    gboolean is_in_mpi = FALSE;
    for (unsigned depth = 0; depth < MOST_FRAMES; depth++) {
        uint64_t address = state.registers[state.architecture->pc] - !state.is_exact;
        const lp_mapping *mapping = lp_thread_mapping(thread, address);
        if (!mapping)
            return FALSE;

        /* The thread's start is in the C library. */
        if (is_in_mpi && lp_module_is_libc(mapping->module))
            return TRUE;

        /* UCX's event loop cannot be unwound without the frame pointer, which /proc does not give.
         * The program's own threads call it only to poll, and never sleep there. */
        if (is_in_epoll && !is_in_mpi && has_name(mapping->module, "libucs"))
            return TRUE;

        if (is_of_mpi(mapping->module))
            is_in_mpi = TRUE;
        else if (!serves_anyone(mapping->module))
            return FALSE;

        lp_unwinder *unwinder = lp_module_unwinder(mapping->module);
        uint64_t offset = address - mapping->start + mapping->offset;
        if (!unwinder || lp_unwind_step(unwinder, offset, &state) != LP_STEP_TAKEN)
            return FALSE;
    }
    return FALSE;
}
