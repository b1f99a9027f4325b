#include "sampling/record/usage_watch.h"

#include "sampling/base/clock.h"
#include "sampling/record/thread_usage.h"

#include <unistd.h>

#define SHORTEST_STEP_NS (10 * LP_MS)
#define LONGEST_STEP_NS (250 * LP_MS)

/* The looks at pauses, which a program can ask for at any rate, stop when all looks have cost this
 * much more than their share. */
#define SPARE_COST_NS (20 * LP_MS)

/* Shares of the context switches, and of the elapsed time. */
#define LEAST_SEEN_TURNS 0.7
#define NOTABLE_IDLE 0.05

enum {
    FEW_TURNS = 50,
    STEPS_IN_AGE = 16,      /* a step is this fraction of the time so far */
    TIME_PER_COST = 200,    /* or longer, so that looking takes at most 0.5% of a CPU */
    EXEC_GROWTH_KIB = 3072, /* of the copy of lastprof, from the first look to the exec */
};

struct lp_usage_watch {
    const lp_tasks *tasks;
    pid_t program;
    GHashTable *threads; /* at the last look: tid -> lp_schedule_times */
    uint64_t system_ns;  /* likewise, of all processes */
    uint64_t start_ns, updated_ns, looked_ns, due_ns, cost_ns;
    gboolean in_gap;
    gboolean has_gap_since_look;
    uint64_t own_queued_ns; /* the recorder's, at the last look */
    uint64_t inherited_kib, peak_kib;
    uint64_t recent_idle_ns; /* that a wait may yet explain */
    uint64_t turns;          /* on a CPU, also in gaps */
    lp_progress_record sums;
    lp_thread_usage *each;
};

/* What has been gained since the last look. */
typedef struct {
    lp_usage_watch *watch;
    GHashTable *threads;
    uint64_t running_ns, queued_ns;
    uint64_t busiest_ns;   /* both of those, in one thread */
    uint64_t system_ticks; /* in all, not gained */
} look;

/* Returns what it has gained. */
static lp_schedule_times add_thread(look *l, pid_t tid, lp_schedule_times now)
{
    const lp_schedule_times *known = g_hash_table_lookup(l->watch->threads, GINT_TO_POINTER(tid));
    if (known && now.running_ns == 0) /* it could not be read */
        now = *known;

    gboolean is_same =
        known && known->running_ns <= now.running_ns && known->queued_ns <= now.queued_ns;
    lp_schedule_times before = is_same ? *known : (lp_schedule_times){0};

    uint64_t running_ns = now.running_ns - before.running_ns;
    uint64_t queued_ns = now.queued_ns - before.queued_ns;
    l->running_ns += running_ns;
    l->queued_ns += queued_ns;
    uint64_t turns = now.turns - MIN(before.turns, now.turns);
    l->watch->turns += turns;
    l->busiest_ns = MAX(l->busiest_ns, running_ns + queued_ns);

    lp_schedule_times *kept = g_new(lp_schedule_times, 1);
    *kept = now;
    g_hash_table_insert(l->threads, GINT_TO_POINTER(tid), kept);
    return (lp_schedule_times){running_ns, queued_ns, turns};
}

static void look_at_thread(pid_t pid, pid_t tid, void *data)
{
    look *l = data;
    if (g_hash_table_contains(l->threads, GINT_TO_POINTER(tid)))
        return;

    lp_thread_look seen = {.tid = tid,
                           .gained = add_thread(l, tid, lp_schedule_times_of(pid, tid))};
    if (tid == pid) {
        lp_process_stat stat = lp_process_stat_of(pid);
        l->system_ticks += stat.system_ticks;
        seen.state = stat.state;
        seen.peak_kib = lp_process_peak_kib(pid);
        l->watch->peak_kib = MAX(l->watch->peak_kib, seen.peak_kib);
    }
    lp_thread_usage_add(l->watch->each, &seen);
}

/* Threads that run side by side leave no time idle, but neither do they make up for the idle time
 * of other steps. One thread's excess over the step does: the kernel books a wait at its end, so
 * the steps before may have seemed idle. */
static void add_idle_time(lp_usage_watch *watch, const look *l, uint64_t step_ns)
{
    uint64_t busy_ns = l->running_ns + l->queued_ns;
    if (busy_ns <= step_ns) {
        watch->sums.idle_ns += step_ns - busy_ns;
        watch->recent_idle_ns += step_ns - busy_ns;
        return;
    }

    uint64_t late_ns = l->busiest_ns - MIN(step_ns, l->busiest_ns);
    watch->sums.idle_ns -= MIN(late_ns, watch->recent_idle_ns);
    watch->recent_idle_ns -= MIN(busy_ns - step_ns, watch->recent_idle_ns);
}

/* Threads that come and go between two looks may use little CPU time and still wait long for it,
 * which would pass for idle time. Their turns on a CPU are among the program's switches. */
static gboolean has_missed_waits(const lp_usage_watch *watch, const struct rusage *usage)
{
    uint64_t switches = (uint64_t)(usage->ru_nvcsw + usage->ru_nivcsw);
    gboolean misses_turns =
        (double)(watch->turns + FEW_TURNS) < LEAST_SEEN_TURNS * (double)switches;
    gboolean seems_idle =
        (double)watch->sums.idle_ns > NOTABLE_IDLE * (double)watch->sums.measured_ns;
    return misses_turns && seems_idle;
}

/* On a busy machine the recorder learns late that the program has ended. Returns the part of the
 * last step that this explains. */
static uint64_t time_after_end_ns(const look *l, uint64_t step_ns, uint64_t own_queued_ns)
{
    uint64_t idle_ns = step_ns - MIN(l->running_ns + l->queued_ns, step_ns);
    return MIN(own_queued_ns - MIN(l->watch->own_queued_ns, own_queued_ns), idle_ns);
}

static uint64_t own_cpu_ns(void)
{
    struct timespec own;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own);
    return own.tv_sec * LP_SECOND + own.tv_nsec;
}

static void plan_next_look(lp_usage_watch *watch, uint64_t cost_ns)
{
    uint64_t age_ns = watch->looked_ns - watch->start_ns;
    uint64_t step_ns = CLAMP(age_ns / STEPS_IN_AGE, SHORTEST_STEP_NS, LONGEST_STEP_NS);

    watch->cost_ns += cost_ns;
    watch->due_ns = watch->looked_ns + MAX(step_ns, TIME_PER_COST * cost_ns);
}

static void take_look(lp_usage_watch *watch, const lp_program_state *state, uint64_t now_ns)
{
    uint64_t cpu_before_ns = own_cpu_ns();
    look l = {.watch = watch, .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free)};

    gboolean is_reaped = watch->program && state->ended;
    lp_thread_usage_begin_look(watch->each, now_ns);
    if (is_reaped) {
        lp_schedule_times gained = add_thread(&l, watch->program, state->first_thread);
        lp_thread_usage_add(watch->each,
                            &(lp_thread_look){.tid = watch->program, .gained = gained});
    } else if (watch->program) {
        look_at_thread(watch->program, watch->program, &l);
    }
    lp_tasks_visit(watch->tasks, look_at_thread, &l);

    /* A process that has ended takes its time away until its parent has waited for it. */
    uint64_t system_ns = l.system_ticks * (LP_SECOND / sysconf(_SC_CLK_TCK));
    if (is_reaped)
        system_ns += lp_timeval_ns(state->usage.ru_stime);
    system_ns = MAX(system_ns, watch->system_ns);

    uint64_t own_queued_ns = lp_schedule_times_of(getpid(), getpid()).queued_ns;
    if (!watch->has_gap_since_look) {
        uint64_t step_ns = now_ns - watch->looked_ns;
        uint64_t after_end_ns = is_reaped ? time_after_end_ns(&l, step_ns, own_queued_ns) : 0;
        watch->sums.measured_ns -= after_end_ns;
        watch->sums.system_ns += system_ns - watch->system_ns;
        watch->sums.seen_ns += l.running_ns;
        watch->sums.queued_ns += l.queued_ns;
        add_idle_time(watch, &l, step_ns - after_end_ns);
    }
    if (is_reaped && has_missed_waits(watch, &state->usage))
        watch->sums.seen_ns = 0;

    g_hash_table_unref(watch->threads);
    watch->threads = l.threads;
    watch->system_ns = system_ns;
    watch->own_queued_ns = own_queued_ns;
    watch->looked_ns = now_ns;
    watch->has_gap_since_look = FALSE;
    plan_next_look(watch, own_cpu_ns() - cpu_before_ns);
}

lp_usage_watch *lp_usage_watch_new(const lp_tasks *tasks, pid_t program, gboolean in_gap)
{
    lp_usage_watch *watch = g_new(lp_usage_watch, 1);
    uint64_t now_ns = lp_now_ns();
    *watch = (lp_usage_watch){.tasks = tasks,
                              .program = program,
                              .threads = g_hash_table_new(NULL, NULL),
                              .each = lp_thread_usage_new(tasks),
                              .start_ns = now_ns,
                              .updated_ns = now_ns,
                              .due_ns = G_MAXUINT64,
                              .in_gap = in_gap,
                              .has_gap_since_look = TRUE};
    if (tasks)
        take_look(watch, &(lp_program_state){0}, now_ns);

    /* It is still a copy of lastprof. */
    if (program) {
        watch->inherited_kib = watch->peak_kib;
        watch->peak_kib = 0;
    }
    return watch;
}

void lp_usage_watch_free(lp_usage_watch *watch)
{
    g_hash_table_unref(watch->threads);
    lp_thread_usage_free(watch->each);
    g_free(watch);
}

uint64_t lp_usage_watch_due_ns(const lp_usage_watch *watch)
{
    return watch->due_ns;
}

void lp_usage_watch_update(lp_usage_watch *watch, const lp_program_state *state, gboolean in_gap,
                           gboolean is_boundary)
{
    uint64_t now_ns = lp_now_ns();
    if (watch->in_gap)
        watch->has_gap_since_look = TRUE;
    else
        watch->sums.measured_ns += now_ns - watch->updated_ns;
    watch->updated_ns = now_ns;

    gboolean is_affordable =
        watch->cost_ns < SPARE_COST_NS + 2 * (now_ns - watch->start_ns) / TIME_PER_COST;
    gboolean is_wanted = now_ns >= watch->due_ns || is_boundary || state->ended ||
                         (in_gap != watch->in_gap && is_affordable);
    if (watch->tasks && is_wanted)
        take_look(watch, state, now_ns);
    else if (watch->tasks)
        lp_thread_usage_watch_peaks(watch->each, now_ns);
    watch->in_gap = in_gap;
}

void lp_usage_watch_put(const lp_usage_watch *watch, lp_progress_record *progress)
{
    progress->measured_ns = watch->sums.measured_ns;
    progress->system_ns = watch->sums.system_ns;
    progress->seen_ns = watch->sums.seen_ns;
    progress->queued_ns = watch->sums.queued_ns;
    progress->idle_ns = watch->sums.idle_ns;
}

void lp_usage_watch_put_threads(lp_usage_watch *watch, lp_writer *writer)
{
    lp_thread_usage_put(watch->each, writer);
}

/* The kernel's figure includes the process before its exec, when it was a copy of lastprof. */
void lp_usage_watch_set_peak(const lp_usage_watch *watch, struct rusage *usage)
{
    gboolean is_programs =
        watch->program && (uint64_t)usage->ru_maxrss > watch->inherited_kib + EXEC_GROWTH_KIB;
    if (!is_programs)
        usage->ru_maxrss = 0;
    usage->ru_maxrss = MAX(usage->ru_maxrss, (long)watch->peak_kib);
}
