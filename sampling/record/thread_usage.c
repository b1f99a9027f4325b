#include "sampling/record/thread_usage.h"

#include "sampling/base/clock.h"

#include <sys/syscall.h>

/* Reading the peaks takes at most 1% of a CPU, if each takes this long. */
#define PEAK_PAUSE_EACH_NS (2 * LP_MS)

struct lp_thread_usage {
    const lp_tasks *tasks;
    GHashTable *living; /* tid -> lp_usage_record */
    GArray *ended;      /* of lp_usage_record, until they are put */
    uint64_t looked_ns, looked_before_ns, peaks_due_ns;
};

lp_thread_usage *lp_thread_usage_new(const lp_tasks *tasks)
{
    lp_thread_usage *usage = g_new0(lp_thread_usage, 1);
    usage->tasks = tasks;
    usage->living = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    usage->ended = g_array_new(FALSE, FALSE, sizeof(lp_usage_record));
    return usage;
}

void lp_thread_usage_free(lp_thread_usage *usage)
{
    g_hash_table_unref(usage->living);
    g_array_unref(usage->ended);
    g_free(usage);
}

static gboolean retire_if_ended(G_GNUC_UNUSED void *tid, void *value, void *data)
{
    lp_thread_usage *usage = data;
    const lp_usage_record *record = value;
    if (record->to_ns == usage->looked_ns)
        return FALSE;

    if (record->thread)
        g_array_append_vals(usage->ended, record, 1);
    return TRUE;
}

void lp_thread_usage_begin_look(lp_thread_usage *usage, uint64_t now_ns)
{
    g_hash_table_foreach_remove(usage->living, retire_if_ended, usage);
    usage->looked_before_ns = usage->looked_ns;
    usage->looked_ns = now_ns;
}

static gboolean waits_for_event(long call)
{
    static const long calls[] = {
        SYS_futex, SYS_ppoll,  SYS_pselect6,   SYS_epoll_pwait,
#ifdef SYS_poll
        SYS_poll,  SYS_select, SYS_epoll_wait,
#endif
    };

    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (calls[i] == call)
            return TRUE;
    return FALSE;
}

/* A thread that waits for a message does so in a poll or on a futex, or it sleeps time and again.
 */
static gboolean is_held(const lp_thread_look *look)
{
    if (look->state != 'S')
        return look->state == 'D' || look->state == 'T';

    /* proc(5): "running", or a line that begins with the number of the system call. */
    g_auto(GStrv) line = lp_process_strings(look->tid, "syscall");
    if (!line[0] || !g_ascii_isdigit(*line[0]))
        return FALSE;

    long call = g_ascii_strtoll(line[0], NULL, 10);
    if (call == SYS_nanosleep || call == SYS_clock_nanosleep)
        return look->gained.turns == 0;
    return !waits_for_event(call);
}

static void identify(const lp_thread_usage *usage, pid_t tid, lp_usage_record *record)
{
    if (!record->thread)
        record->thread = lp_tasks_id_of(usage->tasks, tid);
}

void lp_thread_usage_add(lp_thread_usage *usage, const lp_thread_look *look)
{
    if (!usage->looked_before_ns)
        return;

    lp_usage_record *record = g_hash_table_lookup(usage->living, GINT_TO_POINTER(look->tid));
    if (!record) {
        record = g_new0(lp_usage_record, 1);
        record->from_ns = usage->looked_before_ns;
        g_hash_table_insert(usage->living, GINT_TO_POINTER(look->tid), record);
    }
    identify(usage, look->tid, record);

    record->to_ns = usage->looked_ns;
    record->running_ns += look->gained.running_ns;
    record->queued_ns += look->gained.queued_ns;
    record->max_rss_bytes = MAX(record->max_rss_bytes, look->peak_kib * 1024);

    uint64_t step_ns = usage->looked_ns - usage->looked_before_ns;
    uint64_t busy_ns = look->gained.running_ns + look->gained.queued_ns;
    if (busy_ns < step_ns && is_held(look))
        record->held_ns += step_ns - busy_ns;
}

void lp_thread_usage_watch_peaks(lp_thread_usage *usage, uint64_t now_ns)
{
    if (now_ns < usage->peaks_due_ns)
        return;

    usage->peaks_due_ns = now_ns + PEAK_PAUSE_EACH_NS;
    GHashTableIter all;
    g_hash_table_iter_init(&all, usage->living);
    for (void *tid, *value; g_hash_table_iter_next(&all, &tid, &value);) {
        if (!lp_tasks_is_of_rank(usage->tasks, GPOINTER_TO_UINT(tid)))
            continue;

        lp_usage_record *record = value;
        uint64_t peak_bytes = lp_process_peak_kib(GPOINTER_TO_INT(tid)) * 1024;
        record->max_rss_bytes = MAX(record->max_rss_bytes, peak_bytes);
        identify(usage, GPOINTER_TO_INT(tid), record);
        usage->peaks_due_ns += PEAK_PAUSE_EACH_NS;
    }
}

void lp_thread_usage_put(lp_thread_usage *usage, lp_writer *writer)
{
    for (unsigned i = 0; i < usage->ended->len; i++)
        lp_writer_put(writer, LP_USAGE, &g_array_index(usage->ended, lp_usage_record, i));
    g_array_set_size(usage->ended, 0);

    GHashTableIter all;
    g_hash_table_iter_init(&all, usage->living);
    for (void *record; g_hash_table_iter_next(&all, NULL, &record);)
        if (((const lp_usage_record *)record)->thread)
            lp_writer_put(writer, LP_USAGE, record);
}
