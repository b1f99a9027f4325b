/* Times Python's collections, as a member of gc.callbacks. A callback written in Python would run
 * the handlers of signals that came during the collection, and their exceptions, such as
 * KeyboardInterrupt, would be dropped. */
#include "probes/agents/messages.h"
#include "probes/agents/python.h"
#include "probes/board.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Short collections come by the thousand each second, so they are told together. */
enum { SHORT_NS = 200000, BATCH_NS = 10000000 };

/* An interpreter runs one collection at a time, and only the main one calls this. */
static uint64_t began_ns, told_ns;
static lp_pauses batch;
static __thread uint64_t tid;

__attribute__((destructor)) static void tell_batch(void)
{
    if (batch.count)
        lp_agent_tell_pauses(&batch);
    told_ns = batch.end_ns;
    batch.count = batch.length_ns = 0;
}

static void forget_batch(void)
{
    batch = (lp_pauses){0};
    tid = 0;
}

__attribute__((constructor)) static void follow_forks(void)
{
    pthread_atfork(NULL, NULL, forget_batch);
}

static void begin_collection(uint64_t now_ns)
{
    if (batch.count && (tid != batch.tid || now_ns - batch.end_ns >= BATCH_NS)) {
        tell_batch();
        now_ns = lp_probe_now_ns();
    }
    began_ns = now_ns;
}

static void end_collection(uint64_t now_ns)
{
    batch = (lp_pauses){tid, now_ns, batch.count + 1, batch.length_ns + now_ns - began_ns};
    if (now_ns - began_ns >= SHORT_NS || now_ns - told_ns >= BATCH_NS)
        tell_batch();
}

static lp_py_object *on_collection(lp_py_object *self __attribute__((unused)),
                                   lp_py_object *arguments)
{
    lp_py_object *phase = lp_py_item(arguments, 0);
    if (!phase)
        return NULL;
    if (!tid)
        tid = syscall(SYS_gettid);

    if (lp_py_compare(phase, "start") == 0)
        begin_collection(lp_probe_now_ns());
    else if (began_ns)
        end_collection(lp_probe_now_ns());
    return lp_py_value(""); /* None */
}

/* A built-in function, since a call through ctypes would take as long as a short collection. */
LP_FOR_PYTHON lp_py_object *lastprof_collection_callback(void);
lp_py_object *lastprof_collection_callback(void)
{
    static lp_py_method method = {"lastprof_on_collection", on_collection, LP_PY_TAKES_TUPLE, NULL};

    return lp_py_function(&method, NULL, NULL);
}
