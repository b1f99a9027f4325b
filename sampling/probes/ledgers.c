#include "sampling/probes/ledgers.h"

#include "sampling/probes/channel.h"
#include "sampling/probes/preload.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum { MOST_NAMED_PROGRAMS = 5 };

typedef struct {
    unsigned seat;
    uint32_t pid;
    uint64_t since_ns;
    lp_ledger *ledger;
    lp_accounts *accounts;
} entry;

const lp_ledger_library lp_ledger_libraries[LP_LEDGER_LIBRARIES] = {
    {"liblastprof-preload.so", LP_LEDGERS_VARIABLE, LP_PRELOADED_PROBES, TRUE},
    {"liblastprof-mpi.so", LP_MPI_LEDGERS_VARIABLE, LP_PROBE_MPI, FALSE},
};

struct lp_ledgers {
    const lp_ledger_library *library;
    lp_probe_set *events;
    lp_channel *channel;
    int library_fd;
    GPtrArray *by_seat;   /* of entry, or NULL */
    GHashTable *by_pid;   /* -> GQueue of entry, the oldest first */
    GHashTable *unproven; /* pid -> the name of a program that has not shown all its probes */
    GPtrArray *unprobed;  /* such names, once those have ended */
};

static void free_entry(void *data)
{
    entry *e = data;
    if (e)
        lp_accounts_free(e->accounts);
    g_free(e);
}

static unsigned asked(const lp_ledgers *ledgers)
{
    return ledgers->events->probes & ledgers->library->probes;
}

static gboolean preload(lp_ledgers *ledgers, char ***environment, GError **error)
{
    g_autofree char *channel = lp_channel_path(ledgers->channel);
    g_autofree char *value =
        g_strdup_printf("%" PRIu64 ":%s", lp_channel_board(ledgers->channel)->start_ns, channel);
    *environment = g_environ_setenv(*environment, ledgers->library->variable, value, TRUE);

    return lp_preload(ledgers->library->file, environment, &ledgers->library_fd, error);
}

lp_ledgers *lp_ledgers_open(const lp_ledger_library *library, lp_probe_set *events,
                            char ***environment, GError **error)
{
    lp_channel *channel = lp_channel_open(LP_LEDGERS_NAME, sizeof(lp_ledger), error);
    if (!channel)
        return NULL;
    lp_channel_board(channel)->probes |= events->probes & ~LP_PROBE_GC;
    lp_ledgers *ledgers = g_new(lp_ledgers, 1);
    *ledgers = (lp_ledgers){library,
                            events,
                            channel,
                            -1,
                            g_ptr_array_new_with_free_func(free_entry),
                            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free),
                            g_hash_table_new_full(NULL, NULL, NULL, g_free),
                            g_ptr_array_new_with_free_func(g_free)};
    if (!preload(ledgers, environment, error))
        g_clear_pointer(&ledgers, lp_ledgers_close);
    return ledgers;
}

void lp_ledgers_close(lp_ledgers *ledgers)
{
    g_hash_table_unref(ledgers->by_pid);
    g_hash_table_unref(ledgers->unproven);
    g_ptr_array_unref(ledgers->by_seat);
    g_ptr_array_unref(ledgers->unprobed);
    lp_channel_close(ledgers->channel);
    if (ledgers->library_fd >= 0)
        close(ledgers->library_fd);
    g_free(ledgers);
}

static int compare_ages(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    const entry *a = left, *b = right;
    return (a->since_ns > b->since_ns) - (a->since_ns < b->since_ns);
}

void lp_ledgers_refresh(lp_ledgers *ledgers)
{
    g_ptr_array_set_size(ledgers->by_seat,
                         (int)MAX(lp_channel_seats(ledgers->channel), ledgers->by_seat->len));
    for (unsigned i = 0; i < ledgers->by_seat->len; i++) {
        lp_ledger *ledger =
            ledgers->by_seat->pdata[i] ? NULL : lp_channel_slot(ledgers->channel, i);
        if (!ledger)
            continue;
        const lp_seat *seat = &lp_channel_board(ledgers->channel)->seats[i];
        entry *e = ledgers->by_seat->pdata[i] = g_new(entry, 1);
        *e = (entry){i, seat->pid, seat->since_ns, ledger,
                     lp_accounts_new(ledgers->events, ledger, seat->pid)};
        GQueue *own = g_hash_table_lookup(ledgers->by_pid, GUINT_TO_POINTER(e->pid));
        if (!own)
            g_hash_table_insert(ledgers->by_pid, GUINT_TO_POINTER(e->pid), own = g_queue_new());
        g_queue_insert_sorted(own, e, compare_ages, NULL);
    }
}

static entry *entry_at(const lp_ledgers *ledgers, uint32_t pid, uint64_t time_ns)
{
    GQueue *own = g_hash_table_lookup(ledgers->by_pid, GUINT_TO_POINTER(pid));
    entry *oldest = own ? g_queue_peek_head(own) : NULL;
    return oldest && oldest->since_ns <= time_ns ? oldest : NULL;
}

static void resolve(lp_ledgers *ledgers, const entry *e, uint64_t time_ns)
{
    unsigned unmeasured = e->ledger->unmeasured & asked(ledgers);
    lp_tasks_set_unprobed(ledgers->events->places.tasks, e->pid, asked(ledgers), unmeasured);
    lp_probe_events_confirm(ledgers->events, asked(ledgers) & ~unmeasured & ~LP_PROBE_CALLS);
    if (!unmeasured)
        g_hash_table_remove(ledgers->unproven, GUINT_TO_POINTER(e->pid));
    lp_accounts_resolve(e->accounts, time_ns);
}

lp_accounts *lp_ledgers_find(lp_ledgers *ledgers, uint32_t pid, uint64_t time_ns, gboolean resolved)
{
    const entry *e = entry_at(ledgers, pid, time_ns);
    if (e && resolved)
        resolve(ledgers, e, time_ns);
    return e ? e->accounts : NULL;
}

static void give_up_on(void *pid G_GNUC_UNUSED, void *name, void *data)
{
    GPtrArray *names = data;
    if (name && names->len <= MOST_NAMED_PROGRAMS &&
        !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, g_strdup(name));
}

void lp_ledgers_end_process(lp_ledgers *ledgers, uint32_t pid, uint64_t time_ns, const char *next)
{
    void *key = GUINT_TO_POINTER(pid);
    for (entry *e; (e = entry_at(ledgers, pid, time_ns));) {
        lp_accounts_write(e->accounts, time_ns);
        lp_accounts_write_heap(e->accounts, time_ns);
        GQueue *own = g_hash_table_lookup(ledgers->by_pid, key);
        g_queue_pop_head(own);
        if (own->length == 0)
            g_hash_table_remove(ledgers->by_pid, key);
        ledgers->by_seat->pdata[e->seat] = NULL;
        lp_channel_free_seat(ledgers->channel, e->seat);
        free_entry(e);
    }
    give_up_on(key, g_hash_table_lookup(ledgers->unproven, key), ledgers->unprobed);
    g_hash_table_remove(ledgers->unproven, key);
    if (!next)
        return;
    if (ledgers->library->is_for_every_program)
        g_hash_table_insert(ledgers->unproven, key, g_strdup(next));
    lp_tasks_set_unprobed(ledgers->events->places.tasks, pid, asked(ledgers), asked(ledgers));
}

void lp_ledgers_visit(lp_ledgers *ledgers, uint64_t time_ns,
                      void (*visit)(lp_accounts *accounts, uint64_t time_ns))
{
    for (unsigned i = 0; i < ledgers->by_seat->len; i++) {
        const entry *e = ledgers->by_seat->pdata[i];
        if (!e || e->since_ns > time_ns)
            continue;
        resolve(ledgers, e, time_ns);
        lp_accounts_name_block(e->accounts, time_ns, 0, NULL);
        if (visit)
            visit(e->accounts, time_ns);
    }
}

char *lp_ledgers_tell(lp_ledgers *ledgers)
{
    lp_writer *writer = ledgers->events->places.writer;
    uint64_t dropped = lp_channel_board(ledgers->channel)->dropped;
    lp_channel_tell(ledgers->channel, writer);
    if (dropped)
        lp_writer_note(
            writer, LP_ON_PROBES, LP_WARNING,
            "the probes dropped %" PRIu64
            " events rather than hold the program up, so their columns are a lower bound.",
            dropped);
    g_hash_table_foreach(ledgers->unproven, give_up_on, ledgers->unprobed);
    if (ledgers->unprobed->len == 0)
        return NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    for (unsigned i = 0; i < ledgers->unprobed->len; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "",
                               i < MOST_NAMED_PROGRAMS ? (char *)ledgers->unprobed->pdata[i]
                                                       : "and more");
    return g_strdup_printf(
        "probes could not measure %s: a static or set-user-ID program, or one started without "
        "LD_PRELOAD, loads none, a low 'ulimit -v' leaves them no room%s",
        names->str, asked(ledgers) & LP_PROBE_HEAP ? ", and an own allocator bypasses --heap" : "");
}

unsigned lp_ledgers_spawned_worlds(const lp_ledgers *ledgers)
{
    return lp_channel_board(ledgers->channel)->spawned_worlds;
}
