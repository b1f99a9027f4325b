#include "sampling/probes/probes.h"

#include "sampling/base/clock.h"
#include "sampling/probes/agents.h"
#include "sampling/probes/ledgers.h"

/* The heap's size is never thinned, so it is read ever more rarely. */
#define SHORTEST_HEAP_STEP_NS (5 * LP_MS)
enum { HEAP_STEPS = 400 };

struct lp_probes {
    lp_probe_set events;
    char **environment;
    lp_ledgers *ledgers[LP_LEDGER_LIBRARIES + 1]; /* of the libraries in use, up to a NULL */
    lp_agents *agents;                            /* or NULL */
    uint64_t start_ns, heap_due_ns;
};

static gboolean open_ledgers(lp_probes *probes, GError **error)
{
    lp_ledgers **next = probes->ledgers;

    for (unsigned i = 0; i < LP_LEDGER_LIBRARIES; i++) {
        const lp_ledger_library *library = &lp_ledger_libraries[i];
        if (!(probes->events.probes & library->probes))
            continue;
        *next = lp_ledgers_open(library, &probes->events, &probes->environment, error);
        if (!*next++)
            return FALSE;
    }
    return TRUE;
}

lp_probes *lp_probes_open(const lp_probes_options *options, GError **error)
{
    g_autoptr(lp_probes) probes = g_new0(lp_probes, 1);
    probes->events.probes = options->probes;
    probes->environment = g_strdupv(options->environment);
    if (!open_ledgers(probes, error))
        return NULL;
    if (options->runtime)
        probes->agents = lp_agents_open(&probes->events, options->runtime, &probes->environment);
    return g_steal_pointer(&probes);
}

void lp_probes_close(lp_probes *probes)
{
    for (lp_ledgers **each = probes->ledgers; *each; each++)
        lp_ledgers_close(*each);
    g_clear_pointer(&probes->agents, lp_agents_close);
    g_strfreev(probes->environment);
    g_free(probes);
}

char **lp_probes_environment(const lp_probes *probes)
{
    return probes->environment;
}

unsigned lp_probes_attach(lp_probes *probes, lp_places places, unsigned first_event,
                          gboolean in_gap)
{
    probes->events.places = places;
    probes->events.in_gap = in_gap;
    probes->start_ns = lp_now_ns();
    return lp_probe_events_start(&probes->events, first_event);
}

void lp_probes_refresh(lp_probes *probes)
{
    for (lp_ledgers **each = probes->ledgers; *each; each++)
        lp_ledgers_refresh(*each);
    if (probes->agents)
        lp_agents_refresh(probes->agents);
}

void lp_probes_settle(lp_probes *probes, uint64_t now_ns, gboolean in_gap)
{
    gboolean reads_heap = probes->events.probes & LP_PROBE_HEAP && now_ns >= probes->heap_due_ns;
    if (probes->agents)
        lp_agents_write(probes->agents, 0, now_ns);
    for (lp_ledgers **each = probes->ledgers; *each; each++)
        lp_ledgers_visit(*each, now_ns, reads_heap ? lp_accounts_write_heap : NULL);
    if (reads_heap)
        probes->heap_due_ns =
            now_ns + MAX((now_ns - probes->start_ns) / HEAP_STEPS, SHORTEST_HEAP_STEP_NS);
    if (in_gap != probes->events.in_gap)
        lp_probes_write(probes, now_ns);
    probes->events.in_gap = in_gap;
}

void lp_probes_catch_up(lp_probes *probes, lp_stamp stamp)
{
    for (lp_ledgers **each = probes->ledgers; *each; each++)
        lp_ledgers_find(*each, stamp.pid, stamp.time_ns, TRUE);
}

void lp_probes_end_thread(lp_probes *probes, lp_stamp stamp)
{
    for (lp_ledgers **each = probes->ledgers; *each; each++) {
        lp_accounts *accounts = lp_ledgers_find(*each, stamp.pid, stamp.time_ns, TRUE);
        if (accounts)
            lp_accounts_end_thread(accounts, stamp.tid, stamp.time_ns);
    }
    if (probes->agents)
        lp_agents_write(probes->agents, stamp.tid, stamp.time_ns);
}

void lp_probes_end_process(lp_probes *probes, lp_stamp stamp, const char *next)
{
    for (lp_ledgers **each = probes->ledgers; *each; each++)
        lp_ledgers_end_process(*each, stamp.pid, stamp.time_ns, next);
    if (probes->agents && !next)
        lp_agents_end_process(probes->agents, stamp.pid);
}

void lp_probes_name_block(lp_probes *probes, const lp_raw_sample *raw, lp_sample *sample)
{
    for (lp_ledgers **each = probes->ledgers; *each; each++) {
        lp_accounts *accounts = lp_ledgers_find(*each, raw->pid, raw->time_ns, FALSE);
        if (accounts)
            lp_accounts_name_block(accounts, raw->time_ns, raw->address, sample);
    }
}

uint64_t lp_probes_pause_ns(const lp_probes *probes, uint64_t now_ns)
{
    return probes->events.probes & LP_PROBE_HEAP
               ? probes->heap_due_ns - MIN(now_ns, probes->heap_due_ns)
               : G_MAXUINT64;
}

void lp_probes_write(lp_probes *probes, uint64_t now_ns)
{
    for (lp_ledgers **each = probes->ledgers; *each; each++)
        lp_ledgers_visit(*each, now_ns, lp_accounts_write);
    lp_probe_events_put_totals(&probes->events);
}

void lp_probes_finish(lp_probes *probes, uint64_t now_ns, void (*warn)(const char *message))
{
    lp_probes_write(probes, now_ns);
    if (probes->agents)
        lp_agents_finish(probes->agents);

    gboolean has_warned = FALSE;
    for (lp_ledgers **each = probes->ledgers; *each; each++) {
        g_autofree char *warning = lp_ledgers_tell(*each);
        if (!warning)
            continue;
        lp_writer_note(probes->events.places.writer, LP_ON_PROBES, LP_WARNING, "%s.", warning);
        warn(warning);
        has_warned = TRUE;
    }

    if (!has_warned && probes->events.probes & ~probes->events.working & LP_PROBE_CALLS)
        warn("--calls saw no call; build the program with -finstrument-functions");
}

gboolean lp_probes_count_spawns(const lp_probes *probes, unsigned *worlds)
{
    *worlds = 0;
    for (lp_ledgers *const *each = probes->ledgers; *each; each++)
        *worlds += lp_ledgers_spawned_worlds(*each);
    return (probes->events.working & LP_PROBE_MPI) != 0;
}
