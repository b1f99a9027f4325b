#include "sampling/count/counters.h"

#include "counters/pmu/perf.h"
#include "sampling/base/clock.h"
#include "sampling/base/rings.h"
#include "sampling/base/sample_layout.h"
#include "sampling/count/exit_counts.h"
#include "sampling/target/describe.h"
#include "sampling/target/widening.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Descriptors that are no event of the plan. */
enum {
    TIMER = -1,   /* is never multiplexed, so it says how long the events could have run */
    TRACKER = -2, /* reports new threads */
};

typedef struct {
    int fd;
    int event, cpu;
    lp_perf_count written;
} counter;

struct lp_counters {
    lp_counters_options options;
    pid_t pid;
    GArray *all;     /* of counter */
    GArray *anchors; /* of descriptors */
    int task_clock;
    lp_rings *rings;           /* by thread: one for each of `all` */
    uint64_t forks, farewells; /* new threads, and readings of ended ones */
    /* Where ended threads do not report, each gets counters of its own as soon as it is seen. */
    GHashTable *threads; /* tid -> lp_counters */
    uint64_t ended_ns;   /* the time that ended ones were counted for */
    lp_thread *owner;    /* of such counters */
    gboolean running;    /* it is past its exec */
    gboolean paused;

    /* Counters that belong to a CPU must follow a program that widens its binding. */
    lp_widening *widening; /* the first counters', which those of threads borrow */
    lp_cpuset *spare;      /* those that these counters are on, besides the machine's */
    GPtrArray *late;       /* of lp_counters: each for one thread on some spare CPUs; or NULL */
    gboolean is_late;
    int64_t escaped_ns; /* the time outside the counters at the last search */
};

static counter *counter_at(const lp_counters *counters, unsigned index)
{
    return &g_array_index(counters->all, counter, index);
}

static gboolean is_open(const lp_counters *counters, unsigned index)
{
    const lp_event *event = counters->options.plan->events->pdata[index];
    return lp_event_is_counted(event) && event->pass == counters->options.pass;
}

static gboolean add(lp_counters *counters, struct perf_event_attr attr, counter added, int leader,
                    GError **error)
{
    attr = lp_following(attr);
    attr.inherit_stat = counters->options.by_thread && added.event != TRACKER;
    attr.task = attr.comm = attr.comm_exec = added.event == TRACKER;
    attr.inherit = counters->options.running ? counters->pid > 0 : !counters->owner;
    attr.inherit &= !counters->is_late;
    attr.enable_on_exec = leader < 0 && !counters->running;
    attr.disabled = leader < 0;
    attr.watermark = attr.wakeup_watermark = added.event == TRACKER;
    if ((added.fd = lp_perf_open(&attr, counters->pid, added.cpu, leader)) >= 0) {
        g_array_append_val(counters->all, added);
        return TRUE;
    }
    if (errno == ESRCH && counters->options.running) /* it has just ended */
        return TRUE;
    const lp_event *event =
        added.event < 0 ? NULL : counters->options.plan->events->pdata[added.event];
    g_propagate_prefixed_error(error, lp_perf_explain(errno, &attr, TRUE),
                               "cannot count %s: ", event ? event->spec->text : "time");
    return FALSE;
}

/* The kernel swaps the events of two threads if one's are a complete copy of the other's. Between
 * the first thread and a later one that mixes up their counts; an event that is not inherited
 * prevents it. Before Linux 6.2 hardware and software events are swapped apart. */
static void anchor(lp_counters *counters, struct perf_event_attr attr)
{
    int fd = lp_perf_open(&attr, counters->pid, -1, -1);
    g_array_append_val(counters->anchors, fd);
}

static gboolean add_events(lp_counters *counters, unsigned kind, int cpu, GError **error)
{
    const GPtrArray *events = counters->options.plan->events;
    g_autoptr(GHashTable) leaders = g_hash_table_new(NULL, NULL); /* group -> descriptor + 1 */
    for (unsigned i = 0; i < events->len; i++) {
        const lp_event *event = events->pdata[i];
        if (!is_open(counters, i))
            continue;
        void *group = GUINT_TO_POINTER(event->group);
        int leader = GPOINTER_TO_INT(g_hash_table_lookup(leaders, group)) - 1;
        struct perf_event_attr attr = lp_perf_attr(lp_event_encoding(event, kind));
        if (!add(counters, attr, (counter){.event = (int)i, .cpu = cpu}, leader, error))
            return FALSE;
        if (group && leader < 0 && counters->all->len)
            g_hash_table_insert(
                leaders, group,
                GINT_TO_POINTER(counter_at(counters, counters->all->len - 1)->fd + 1));
        if (counters->anchors->len == 1 && attr.type != PERF_TYPE_SOFTWARE && leader < 0)
            anchor(counters, attr);
    }
    return TRUE;
}

static gboolean add_cpu(lp_counters *counters, unsigned kind, int cpu, GError **error)
{
    struct perf_event_attr dummy = lp_perf_software_attr(PERF_COUNT_SW_DUMMY);
    counter timer = {.event = TIMER, .cpu = cpu}, tracker = {.event = TRACKER, .cpu = cpu};
    if (counters->threads)
        return add(counters, dummy, tracker, -1, error);

    return add(counters, dummy, timer, -1, error) &&
           (!counters->options.by_thread || add(counters, dummy, tracker, -1, error)) &&
           add_events(counters, kind, cpu, error);
}

static gboolean add_spare_cpus(lp_counters *counters, GError **error)
{
    const lp_cpuset *set = counters->spare;
    for (int cpu = hwloc_bitmap_first(set); cpu >= 0; cpu = hwloc_bitmap_next(set, cpu))
        if (!add_cpu(counters, lp_widening_kind_of(counters->widening, cpu), cpu, error))
            return FALSE;
    return TRUE;
}

/* Only events of one CPU can have a ring and be inherited. */
static gboolean is_per_cpu(const lp_counters *counters)
{
    return counters->options.by_cpu || counters->options.by_thread;
}

static gboolean add_all(lp_counters *counters, GError **error)
{
    const lp_machine *machine = counters->options.plan->machine;
    struct perf_event_attr dummy = lp_perf_software_attr(PERF_COUNT_SW_DUMMY);
    gboolean per_cpu = is_per_cpu(counters);
    if (counters->options.by_thread)
        anchor(counters, dummy);
    gboolean fine =
        per_cpu || add(counters, dummy, (counter){.event = TIMER, .cpu = -1}, -1, error);
    for (unsigned kind = 0; fine && kind < machine->kinds->len; kind++) {
        const lp_cpuset *set = lp_machine_kind(machine, kind)->cpus;
        for (int cpu = hwloc_bitmap_first(set); per_cpu && fine && cpu >= 0;
             cpu = hwloc_bitmap_next(set, cpu))
            fine = add_cpu(counters, kind, cpu, error);
        if (!per_cpu)
            fine = add_events(counters, kind, -1, error);
    }
    return fine && (!per_cpu || add_spare_cpus(counters, error));
}

/* An ending thread writes to the rings of all CPUs, under a lock per event: events that shared a
 * ring would write over each other. */
static gboolean map_rings(lp_counters *counters, GError **error)
{
    g_autofree int *fds = g_new(int, counters->all->len);
    size_t cpus = 0;
    for (unsigned i = 0; i < counters->all->len; i++) {
        fds[i] = counter_at(counters, i)->fd;
        cpus += counter_at(counters, i)->event == TRACKER;
    }
    counters->rings = lp_rings_open(
        fds, counters->all->len,
        MIN(cpus * LP_RING_BYTES_PER_CPU / counters->all->len,
            lp_ring_budget(counters->all->len, lp_ranks_on_node(counters->options.rank))),
        error);
    return counters->rings != NULL;
}

static lp_counters *new_counters(const lp_counters_options *options, pid_t pid)
{
    lp_counters *counters = g_new(lp_counters, 1);
    *counters = (lp_counters){.options = *options,
                              .pid = pid,
                              .all = g_array_new(FALSE, FALSE, sizeof(counter)),
                              .anchors = g_array_new(FALSE, FALSE, sizeof(int)),
                              .task_clock = -1};
    return counters;
}

static gboolean add_thread(lp_counters *counters, pid_t pid, pid_t tid, GError **error)
{
    g_autoptr(lp_counters) own = new_counters(&counters->options, tid);
    own->options.by_thread = FALSE;
    own->owner = tid > 0 ? lp_tasks_thread(counters->options.tasks, pid, tid) : NULL;
    own->running = tid != counters->pid;
    own->widening = counters->widening;
    own->spare = hwloc_bitmap_dup(counters->spare);
    if (!add_all(own, error))
        return FALSE;
    if (own->running && !counters->paused)
        lp_counters_enable(own, TRUE);
    g_hash_table_insert(counters->threads, GINT_TO_POINTER(tid), g_steal_pointer(&own));
    return TRUE;
}

static gboolean add_running(const GArray *tasks, void *data, GError **error)
{
    lp_counters *counters = data;
    for (unsigned i = 0; i < tasks->len; i++) {
        lp_task_id task = g_array_index(tasks, lp_task_id, i);
        if (!add_thread(counters, task.pid, task.tid, error))
            return FALSE;
    }
    return TRUE;
}

static void drop_running(void *data)
{
    g_hash_table_remove_all(((lp_counters *)data)->threads);
}

static gboolean attach(lp_counters *counters, GError **error)
{
    lp_counters_options *options = &counters->options;
    gboolean is_whole = TRUE;
    options->by_cpu |= lp_is_everything(options->running);
    counters->threads = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)lp_counters_close);
    if (!lp_is_everything(options->running))
        lp_running_describe(options->running, options->tasks, NULL, FALSE);
    if (!lp_running_attach(options->running, add_running, drop_running, counters, &is_whole, error))
        return FALSE;
    if (!is_whole)
        lp_writer_note(options->writer, LP_ON_RUN, LP_REMARK, LP_UNSTEADY_NOTE);
    if (options->by_thread)
        lp_writer_note(options->writer, LP_ON_RUN, LP_REMARK,
                       "Threads and children that began after lastprof attached "
                       "count in the row of the thread that started them.");
    return TRUE;
}

lp_counters *lp_counters_open(const lp_counters_options *options, pid_t pid, GError **error)
{
    g_autoptr(lp_counters) counters = new_counters(options, options->running ? 0 : pid);
    counters->late = g_ptr_array_new_with_free_func((GDestroyNotify)lp_counters_close);
    counters->widening =
        lp_widening_new(options->topology, options->plan->machine, options->running, pid);
    counters->spare = lp_widening_take_if_few(counters->widening, options->rank);

    if (options->running)
        return attach(counters, error) ? g_steal_pointer(&counters) : NULL;
    struct perf_event_attr clock = lp_following(lp_perf_software_attr(PERF_COUNT_SW_TASK_CLOCK));
    counters->task_clock = lp_perf_open(&clock, pid, -1, -1);
    if (options->by_thread && options->pass != LP_NO_PASS && !lp_kernel_reports_ended_threads())
        counters->threads =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)lp_counters_close);
    return add_all(counters, error) && (!options->by_thread || map_rings(counters, error)) &&
                   (!counters->threads || add_thread(counters, pid, pid, error))
               ? g_steal_pointer(&counters)
               : NULL;
}

void lp_counters_close(lp_counters *counters)
{
    g_clear_pointer(&counters->rings, lp_rings_close);
    g_clear_pointer(&counters->threads, g_hash_table_unref);
    for (unsigned i = 0; i < counters->all->len; i++)
        close(counter_at(counters, i)->fd);
    for (unsigned i = 0; i < counters->anchors->len; i++)
        close(g_array_index(counters->anchors, int, i));
    close(counters->task_clock);
    if (counters->late) {
        g_ptr_array_unref(counters->late);
        lp_widening_free(counters->widening);
    }
    hwloc_bitmap_free(counters->spare);
    g_array_unref(counters->all);
    g_array_unref(counters->anchors);
    g_free(counters);
}

void lp_counters_add_fds(const lp_counters *counters, GArray *fds)
{
    if (counters->rings)
        lp_rings_add_fds(counters->rings, fds);
}

void lp_counters_enable(lp_counters *counters, gboolean enabled)
{
    counters->paused = !enabled;
    g_autoptr(GList) threads =
        counters->threads ? g_hash_table_get_values(counters->threads) : NULL;
    for (const GList *at = threads; at; at = at->next)
        lp_counters_enable(at->data, enabled);
    for (unsigned i = 0; counters->late && i < counters->late->len; i++)
        lp_counters_enable(counters->late->pdata[i], enabled);
    unsigned long request = enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
    for (unsigned i = 0; i < counters->all->len; i++)
        if (counter_at(counters, i)->event != TRACKER)
            ioctl(counter_at(counters, i)->fd, request, 0);
    ioctl(counters->task_clock, request, 0);
}

static void put(const lp_counters *counters, lp_sample sample, unsigned event)
{
    sample.event = event;
    lp_write_count(counters->options.writer, counters->options.totals, &sample);
}

/* Rows add up their samples, so the timer's part of an event's reading can be one of its own. */
static void write_gain(const lp_counters *counters, counter *c, lp_perf_count gain,
                       lp_thread *thread, lp_sample sample)
{
    /* An idle CPU or interval still gets its row. */
    gboolean is_spare = c->cpu >= 0 && hwloc_bitmap_isset(counters->spare, c->cpu);
    gboolean makes_row = c->event == TIMER && !counters->options.by_thread && !is_spare;
    if (c->event == TRACKER || (!gain.value && !gain.running_ns && !makes_row))
        return;

    if (is_spare && c->event == TIMER && !c->written.running_ns)
        lp_describe_spare_cpu(counters->options.writer, counters->options.topology, c->cpu,
                              lp_widening_kind_of(counters->widening, c->cpu));
    c->written.value += gain.value;
    c->written.running_ns += gain.running_ns;
    sample.cpu = c->cpu < 0 ? LP_ANY_CPU : (uint64_t)c->cpu;
    sample.thread = thread ? lp_tasks_use(counters->options.tasks, thread) : 0;
    sample.weight = gain.value;
    *(c->event == TIMER ? &sample.task_ns : &sample.running_ns) = gain.running_ns;
    for (unsigned i = 0; i < counters->options.plan->events->len; i++)
        if (c->event == TIMER ? is_open(counters, i) : c->event == (int)i)
            put(counters, sample, i);
}

static void follow_thread(lp_counters *counters, const struct perf_event_header *record,
                          const lp_sample *stamp)
{
    const uint32_t *ids = (const void *)(record + 1), pid = ids[0], tid = ids[2];
    lp_counters *own = g_hash_table_lookup(counters->threads, GUINT_TO_POINTER(tid));
    if (own) {
        counters->ended_ns += lp_counters_read(own, stamp, TRUE).watched_ns;
        g_hash_table_remove(counters->threads, GUINT_TO_POINTER(tid));
    }
    if (record->type == PERF_RECORD_FORK) {
        lp_tasks_take(counters->options.tasks, record);
        add_thread(counters, (pid_t)pid, (pid_t)tid, NULL); /* it may have ended already */
    }
}

void lp_counters_drain(lp_counters *counters, uint64_t until_ns, const lp_sample *stamp)
{
    if (!counters->rings)
        return;
    lp_tasks *tasks = counters->options.tasks;
    lp_rings_drain(counters->rings, until_ns);
    unsigned ring;
    for (const struct perf_event_header *record;
         (record = lp_rings_next(counters->rings, &ring));) {
        /* A thread's exit record comes before its readings, so threads are never forgotten. */
        if (counters->threads &&
            (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT))
            follow_thread(counters, record, stamp);
        else if (record->type != PERF_RECORD_EXIT)
            lp_tasks_take(tasks, record);
        counters->forks += record->type == PERF_RECORD_FORK;
        if (record->type != PERF_RECORD_READ)
            continue;
        const struct {
            uint32_t pid, tid;
            uint64_t value, enabled_ns, running_ns;
        } *body = (const void *)(record + 1);
        counters->farewells++;
        write_gain(counters, counter_at(counters, ring),
                   (lp_perf_count){.value = body->value, .running_ns = body->running_ns},
                   lp_tasks_thread(tasks, body->pid, body->tid), *stamp);
    }
}

/* For how long they have counted. It writes nothing. */
static uint64_t timed_ns(const lp_counters *counters)
{
    uint64_t sum_ns = counters->ended_ns;
    for (unsigned i = 0; i < counters->all->len; i++)
        if (counter_at(counters, i)->event == TIMER)
            sum_ns += lp_perf_read(counter_at(counters, i)->fd).running_ns;

    g_autoptr(GList) threads =
        counters->threads ? g_hash_table_get_values(counters->threads) : NULL;
    for (const GList *at = threads; at; at = at->next)
        sum_ns += timed_ns(at->data);
    for (unsigned i = 0; counters->late && i < counters->late->len; i++)
        sum_ns += timed_ns(counters->late->pdata[i]);
    return sum_ns;
}

static gboolean has_wide_thread(const lp_counters *counters)
{
    g_autoptr(GArray) threads = lp_running_threads(counters->options.running);
    for (unsigned i = 0; i < threads->len; i++) {
        pid_t tid = g_array_index(threads, lp_task_id, i).tid;
        if (lp_widening_reach_of(counters->widening, tid) == LP_THREAD_IS_WIDE)
            return TRUE;
    }
    return FALSE;
}

/* The clock is read first, so time that passes meanwhile does not seem to have escaped. */
static gboolean has_escaped(lp_counters *counters)
{
    if (counters->options.running)
        return has_wide_thread(counters);

    int64_t escaped_ns = (int64_t)lp_perf_read(counters->task_clock).value;
    escaped_ns -= (int64_t)timed_ns(counters);
    if (escaped_ns < counters->escaped_ns + (int64_t)LP_MS)
        return FALSE;
    counters->escaped_ns = escaped_ns;
    return TRUE;
}

static void name_unseen_process(lp_tasks *tasks, pid_t pid)
{
    g_auto(GStrv) name = lp_process_strings(pid, "comm");
    if (name[0])
        lp_tasks_exec(tasks, pid, g_strchomp(name[0]));
}

/* They are not inherited, as the counts of a thread's children could not be told from its own. */
static void add_late(lp_counters *counters, lp_task_id thread, unsigned threads)
{
    g_autoptr(lp_counters) late = new_counters(&counters->options, thread.tid);
    late->spare = lp_widening_wanted(counters->widening, thread, threads);
    size_t each = 1 + counters->options.plan->events->len;
    size_t descriptors = counters->all->len + threads * each;
    for (unsigned i = 0; i < counters->late->len; i++) {
        const lp_counters *other = counters->late->pdata[i];
        descriptors += other->all->len;
        if (other->pid == thread.tid)
            hwloc_bitmap_andnot(late->spare, late->spare, other->spare);
    }
    descriptors += each * hwloc_bitmap_weight(late->spare);
    if (hwloc_bitmap_iszero(late->spare) || descriptors > lp_most_event_descriptors())
        return;

    if (counters->options.by_thread)
        late->owner = lp_tasks_thread(counters->options.tasks, thread.pid, thread.tid);
    late->options.by_thread = FALSE;
    late->widening = counters->widening;
    late->running = late->is_late = TRUE;
    if (!add_spare_cpus(late, NULL))
        return;

    lp_counters_enable(late, !counters->paused);
    g_ptr_array_add(counters->late, g_steal_pointer(&late));
}

static void close_ended_late(lp_counters *counters, const lp_sample *stamp)
{
    for (unsigned i = counters->late->len; i-- > 0;) {
        lp_counters *late = counters->late->pdata[i];
        if (lp_widening_reach_of(counters->widening, late->pid) != LP_THREAD_IS_GONE)
            continue;
        counters->ended_ns += lp_counters_read(late, stamp, TRUE).watched_ns;
        g_ptr_array_remove_index_fast(counters->late, i);
    }
}

static void follow_escaped(lp_counters *counters)
{
    gboolean follows_each_thread = counters->threads && !counters->options.running;
    gboolean needs_late = !counters->threads || counters->options.by_cpu;
    g_autoptr(GArray) threads = lp_widening_search(counters->widening, NULL);

    for (unsigned i = 0; i < threads->len; i++) {
        lp_task_id thread = g_array_index(threads, lp_task_id, i);
        if (counters->options.by_thread && thread.tid == thread.pid)
            name_unseen_process(counters->options.tasks, thread.pid);
        if (follows_each_thread &&
            !g_hash_table_contains(counters->threads, GINT_TO_POINTER(thread.tid)))
            add_thread(counters, thread.pid, thread.tid, NULL);
        if (needs_late)
            add_late(counters, thread, threads->len);
    }
}

uint64_t lp_counters_look(lp_counters *counters, const lp_sample *stamp)
{
    gboolean covers_all =
        counters->options.running ? !counters->options.by_cpu : !is_per_cpu(counters);
    if (covers_all || hwloc_bitmap_iszero(lp_widening_spare(counters->widening)))
        return G_MAXUINT64;

    if (lp_widening_may_search(counters->widening) && has_escaped(counters)) {
        close_ended_late(counters, stamp);
        follow_escaped(counters);
    }
    return lp_widening_pause_ns(counters->widening);
}

/* Returns for how long they, and those that have been closed, have counted. */
static uint64_t read_late(const lp_counters *counters, const lp_sample *stamp, gboolean last)
{
    uint64_t counted_ns = counters->ended_ns;
    for (unsigned i = 0; counters->late && i < counters->late->len; i++)
        counted_ns += lp_counters_read(counters->late->pdata[i], stamp, last).watched_ns;
    return counted_ns;
}

/* What no ended thread has reported is the first one's, if all others have reported. */
static lp_thread *owner_of_rest(const lp_counters *counters)
{
    uint64_t reporting = 0;
    for (unsigned i = 0; i < counters->all->len; i++)
        reporting += counter_at(counters, i)->event != TRACKER;
    if (counters->farewells == counters->forks * reporting || counters->options.pass == LP_NO_PASS)
        return lp_tasks_thread(counters->options.tasks, counters->pid, counters->pid);
    lp_writer_note(counters->options.writer, LP_ON_RUN, LP_REMARK,
                   "The row without a thread is the main thread, together with those that "
                   "outlived it or whose own counts the kernel dropped.");
    return NULL;
}

static lp_progress_record read_threads(const lp_counters *counters, const lp_sample *stamp,
                                       gboolean last)
{
    uint64_t counted_ns = read_late(counters, stamp, last);
    g_autoptr(GList) threads = g_hash_table_get_values(counters->threads);
    for (const GList *at = threads; at; at = at->next)
        counted_ns += lp_counters_read(at->data, stamp, last).watched_ns;
    uint64_t task_ns =
        counters->options.running ? counted_ns : lp_perf_read(counters->task_clock).value;
    gboolean has_missed_some = counters->forks || counters->escaped_ns > 0;
    if (last && has_missed_some && stamp->repeat == 0 && counters->options.pass == 0)
        lp_writer_note(counters->options.writer, LP_ON_RUN, LP_CAUTION,
                       "This kernel does not report the counts of ended threads, so each new one "
                       "was counted from when lastprof saw it: %.2f%% of the CPU time is left out.",
                       100 * (double)(task_ns - MIN(counted_ns, task_ns)) /
                           (double)MAX(task_ns, 1));
    return (lp_progress_record){.task_ns = task_ns, .watched_ns = task_ns};
}

lp_progress_record lp_counters_read(lp_counters *counters, const lp_sample *stamp, gboolean last)
{
    if (counters->threads)
        return read_threads(counters, stamp, last);
    lp_progress_record progress = {.watched_ns = read_late(counters, stamp, last)};
    lp_thread *thread = counters->rings && last ? owner_of_rest(counters) : counters->owner;
    for (unsigned i = 0; i < counters->all->len; i++) {
        counter *c = counter_at(counters, i);
        lp_perf_count now = lp_perf_read(c->fd);
        progress.watched_ns += c->event == TIMER ? now.running_ns : 0;
        now.value -= MIN(now.value, c->written.value);
        now.running_ns -= MIN(now.running_ns, c->written.running_ns);
        if (!counters->rings || last)
            write_gain(counters, c, now, thread, *stamp);
    }
    progress.task_ns = lp_perf_read(counters->task_clock).value;
    return progress;
}
