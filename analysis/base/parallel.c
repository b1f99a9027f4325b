#include "analysis/base/parallel.h"

#include <sched.h>
#include <sys/resource.h>

enum { WAITING_PER_THREAD = 2, MOST_CPUS = 8192 };

typedef struct {
    const lp_work *work;
    unsigned count, prepared, started, taken, window;
    void **results; /* by index modulo the window */
    GMutex lock;
    GCond has_room, has_result;
} queue;

/* Each thread may have a file open. */
static unsigned allowed_threads(void)
{
    cpu_set_t cpus[MOST_CPUS / CPU_SETSIZE];
    struct rlimit files;
    if (sched_getaffinity(0, sizeof cpus, cpus) < 0 || getrlimit(RLIMIT_NOFILE, &files) < 0)
        return 1;
    return MAX(MIN((rlim_t)CPU_COUNT_S(sizeof cpus, cpus), files.rlim_cur / 4), 1);
}

/* Called with the lock held. FALSE if nothing may be started now. */
static gboolean make_next(queue *q)
{
    if (q->started == q->prepared || q->started - q->taken == q->window)
        return FALSE;
    unsigned index = q->started++;
    g_mutex_unlock(&q->lock);
    void *result = q->work->make(index, q->work->data);
    g_mutex_lock(&q->lock);
    q->results[index % q->window] = result;
    g_cond_signal(&q->has_result);
    return TRUE;
}

static void *help(void *data)
{
    queue *q = data;
    g_mutex_lock(&q->lock);
    while (q->started < q->count)
        if (!make_next(q))
            g_cond_wait(&q->has_room, &q->lock);
    g_cond_broadcast(&q->has_room);
    g_mutex_unlock(&q->lock);
    return NULL;
}

static void *next_result(queue *q)
{
    g_mutex_lock(&q->lock);
    while (!q->results[q->taken % q->window])
        if (!make_next(q))
            g_cond_wait(&q->has_result, &q->lock);
    void *result = g_steal_pointer(&q->results[q->taken % q->window]);
    q->taken++;
    g_cond_signal(&q->has_room);
    g_mutex_unlock(&q->lock);
    return result;
}

/* Only the caller's thread changes `prepared` and `taken`, so it reads them without the lock. */
static void prepare_ahead(queue *q, void (*prepare)(unsigned index, void *data))
{
    while (q->prepared < q->count && q->prepared - q->taken < q->window) {
        prepare(q->prepared, q->work->data);

        g_mutex_lock(&q->lock);
        q->prepared++;
        g_cond_signal(&q->has_room);
        g_mutex_unlock(&q->lock);
    }
}

void lp_work_in_order(const lp_work *work, unsigned count)
{
    lp_work_prepared(NULL, work, count);
}

void lp_work_prepared(void (*prepare)(unsigned index, void *data), const lp_work *work,
                      unsigned count)
{
    unsigned threads = MIN(allowed_threads(), MAX(count, 1));
    g_autofree void **results = g_new0(void *, (size_t)threads *WAITING_PER_THREAD);
    queue q = {.work = work,
               .count = count,
               .prepared = prepare ? 0 : count,
               .window = threads * WAITING_PER_THREAD,
               .results = results};
    g_mutex_init(&q.lock);
    g_cond_init(&q.has_room);
    g_cond_init(&q.has_result);
    GPtrArray *helpers = g_ptr_array_new();
    for (GThread *t; helpers->len + 1 < threads && (t = g_thread_try_new(NULL, help, &q, NULL));)
        g_ptr_array_add(helpers, t);
    for (unsigned i = 0; i < count; i++) {
        if (prepare)
            prepare_ahead(&q, prepare);
        work->take(i, next_result(&q), work->data);
    }
    for (unsigned i = 0; i < helpers->len; i++)
        g_thread_join(helpers->pdata[i]);
    g_ptr_array_unref(helpers);
    g_cond_clear(&q.has_result);
    g_cond_clear(&q.has_room);
    g_mutex_clear(&q.lock);
}
