#include "sampling/ceilings/trials.h"

#include "sampling/base/clock.h"

#include <errno.h>
#include <sys/mman.h>

/* The limits take turns, so that a passing disturbance cannot spoil all the trials of one. Of two
 * trials in a row, the second finds the caches filled. */
enum { ROUNDS = 5, IN_A_ROW = 2, TRIALS = ROUNDS * LP_LIMITS * IN_A_ROW };
#define TRIAL_NS (25 * LP_MS)
#define MOST_FILLING_NS (800 * LP_MS)

/* The work between two looks at the clock, which takes from 0.02 to 1 ms. */
enum { BATCH_TURNS = 20000, BATCH_BYTES = 4 << 20 };

typedef struct {
    const lp_topology *topology;
    const lp_kernels *kernels;
    uint64_t filled_by_ns;

    GMutex lock;
    GCond changed;
    unsigned ready;
    uint64_t start_ns; /* of the first trial; the clock alone keeps the threads in step after it */
    gboolean is_called_off;
} team;

typedef struct {
    team *team;
    GThread *thread;
    lp_share share;
    int bind_errno;
    char *data;
    uint64_t mapped_bytes;
    uint64_t memory_offset; /* at which reading goes on */
    double work[TRIALS], cpu_ns[TRIALS];
} worker;

static lp_limit limit_of(unsigned trial)
{
    return trial / IN_A_ROW % LP_LIMITS;
}

static gboolean can_try(const worker *workers, unsigned count, lp_limit limit)
{
    for (const worker *w = workers; w < workers + count; w++)
        if (limit != LP_PEAK && !w->share.bytes[limit])
            return FALSE;
    return TRUE;
}

static double thread_cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void map_data(worker *w)
{
    for (lp_limit largest = LP_FROM_MEMORY; largest > LP_PEAK && !w->data; largest--) {
        w->mapped_bytes = w->share.bytes[largest];
        void *data =
            mmap(NULL, w->mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (data == MAP_FAILED)
            w->share.bytes[largest] = 0;
        else
            w->data = data;
    }
}

/* Pages that were never written are all one page of zeros, and equal ones may be merged. The
 * pages are of the size that a program gets by default. */
static void fill_data(worker *w)
{
    uint64_t filled = 0;
    for (; w->data && filled < w->mapped_bytes && lp_now_ns() < w->team->filled_by_ns;
         filled += LP_KERNEL_BLOCK_BYTES)
        *(char **)(w->data + filled) = w->data + filled;

    uint64_t *bytes = w->share.bytes;
    if (filled >= w->share.least_memory_bytes)
        bytes[LP_FROM_MEMORY] = MIN(bytes[LP_FROM_MEMORY], filled);
    for (lp_limit limit = LP_FROM_L1; limit < LP_LIMITS; limit++)
        if (bytes[limit] > filled)
            bytes[limit] = 0;
}

/* Returns the FLOPs or the bytes. */
static double run_batch(worker *w, lp_limit limit)
{
    const lp_kernels *kernels = w->team->kernels;
    if (limit == LP_PEAK) {
        kernels->compute(BATCH_TURNS);
        return (double)BATCH_TURNS * kernels->flops_per_turn;
    }

    uint64_t bytes = w->share.bytes[limit];
    if (limit != LP_FROM_MEMORY) {
        uint64_t passes = BATCH_BYTES / bytes + 1;
        kernels->load(w->data, w->data + bytes, passes);
        return (double)(passes * bytes);
    }

    uint64_t from = w->memory_offset, to = MIN(from + BATCH_BYTES, bytes);
    kernels->load(w->data + from, w->data + to, 1);
    w->memory_offset = to % bytes;
    return (double)(to - from);
}

static void run_trial(worker *w, unsigned trial)
{
    uint64_t end_ns = w->team->start_ns + (trial + 1) * TRIAL_NS;
    lp_limit limit = limit_of(trial);
    if (!w->share.bytes[limit])
        limit = LP_PEAK; /* which keeps the core awake */

    double before_ns = thread_cpu_ns();
    while (lp_now_ns() < end_ns)
        w->work[trial] += run_batch(w, limit);
    w->cpu_ns[trial] = thread_cpu_ns() - before_ns;
}

static gboolean wait_for_start(team *t)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&t->lock);
    t->ready++;
    g_cond_broadcast(&t->changed);
    while (!t->start_ns)
        g_cond_wait(&t->changed, &t->lock);
    return !t->is_called_off;
}

static void *work(void *data)
{
    worker *w = data;
    g_autoptr(lp_cpuset) cpu = hwloc_bitmap_alloc();
    hwloc_bitmap_only(cpu, w->share.cpu);
    if (hwloc_set_cpubind(w->team->topology->hwloc, cpu, HWLOC_CPUBIND_THREAD) < 0)
        w->bind_errno = errno;

    map_data(w);
    fill_data(w);
    if (wait_for_start(w->team))
        for (unsigned trial = 0; trial < TRIALS; trial++)
            run_trial(w, trial);
    return NULL;
}

static void start_together(team *t, unsigned threads, gboolean is_called_off)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&t->lock);
    while (t->ready < threads)
        g_cond_wait(&t->changed, &t->lock);

    t->is_called_off = is_called_off;
    t->start_ns = lp_now_ns();
    g_cond_broadcast(&t->changed);
}

/* Rates are by CPU time, which leaves out that of other processes. But threads that did not run
 * side by side have not shared the caches and the memory, so such a trial gives 0. */
static double rate_of_trial(const worker *workers, unsigned count, unsigned trial)
{
    double per_second = 0, cpu_ns = 0;
    for (const worker *w = workers; w < workers + count; w++) {
        if (w->cpu_ns[trial] < 0.1 * TRIAL_NS)
            return 0;
        per_second += w->work[trial] / w->cpu_ns[trial] * 1e9;
        cpu_ns += w->cpu_ns[trial];
    }

    gboolean ran_side_by_side = count == 1 || cpu_ns / count >= 0.95 * TRIAL_NS;
    return ran_side_by_side ? per_second : 0;
}

static int compare_rates(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* A core's own limits are fixed, and noise only lowers them. Those that it shares vary from moment
 * to moment, and their best is not one that a loop could sustain. */
static double rate_of_limit(const worker *workers, unsigned count, lp_limit limit)
{
    double rates[TRIALS];
    unsigned sound = 0;
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        double rate = limit_of(trial) == limit ? rate_of_trial(workers, count, trial) : 0;
        if (rate > 0)
            rates[sound++] = rate;
    }
    if (!sound)
        return 0;

    qsort(rates, sound, sizeof *rates, compare_rates);
    gboolean is_shared = limit >= LP_FROM_L3;
    return rates[is_shared ? sound / 2 : sound - 1];
}

static lp_trials add_up(const worker *workers, unsigned count)
{
    lp_trials found = {.lacks_memory = !can_try(workers, count, LP_FROM_MEMORY)};
    for (lp_limit limit = LP_PEAK; limit < LP_LIMITS; limit++) {
        if (can_try(workers, count, limit)) {
            found.per_second[limit] = rate_of_limit(workers, count, limit);
            found.was_crowded_out |= !found.per_second[limit];
        }
    }

    for (const worker *w = workers; w < workers + count; w++) {
        for (lp_limit limit = LP_FROM_L1; limit < LP_LIMITS; limit++)
            found.bytes[limit] += w->share.bytes[limit];
        for (unsigned trial = 0; trial < TRIALS; trial++)
            found.cpu_share += w->cpu_ns[trial] / (double)(TRIALS * TRIAL_NS * count);
    }
    return found;
}

static gboolean check_bindings(const worker *workers, unsigned count, GError **error)
{
    for (const worker *w = workers; w < workers + count; w++) {
        if (w->bind_errno) {
            g_set_error(error, LP_TOPOLOGY_ERROR, 0, "cannot bind a thread to CPU %d: %s",
                        w->share.cpu, g_strerror(w->bind_errno));
            return FALSE;
        }
    }
    return TRUE;
}

gboolean lp_run_trials(const lp_topology *topology, const lp_kernels *kernels, const GArray *shares,
                       lp_trials *found, GError **error)
{
    team t = {
        .topology = topology, .kernels = kernels, .filled_by_ns = lp_now_ns() + MOST_FILLING_NS};
    g_mutex_init(&t.lock);
    g_cond_init(&t.changed);

    g_autofree worker *workers = g_new0(worker, shares->len);
    unsigned started = 0;
    for (; started < shares->len; started++) {
        worker *w = &workers[started];
        w->team = &t;
        w->share = g_array_index(shares, lp_share, started);
        if (!(w->thread = g_thread_try_new("ceilings", work, w, error)))
            break;
    }
    start_together(&t, started, started < shares->len);

    for (unsigned i = 0; i < started; i++)
        g_thread_join(workers[i].thread);
    for (unsigned i = 0; i < started; i++)
        if (workers[i].data)
            munmap(workers[i].data, workers[i].mapped_bytes);
    g_cond_clear(&t.changed);
    g_mutex_clear(&t.lock);

    *found = add_up(workers, started);
    return started == shares->len && check_bindings(workers, started, error);
}
