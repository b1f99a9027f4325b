/* Times Python's collections, as a member of gc.callbacks. A callback written in Python would run
 * the handlers of signals that came during the collection, and their exceptions, such as
 * KeyboardInterrupt, would be dropped. */
#include "probes/agents/messages.h"
#include "probes/seat.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <wchar.h>

/* Short collections come by the thousand each second, so they are told together. */
enum { SHORT_NS = 200000, BATCH_NS = 10000000 };

/* An interpreter runs one collection at a time, and only the main one calls this. */
static uint64_t began_ns, told_ns;
static lp_pauses batch;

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
}

__attribute__((constructor)) static void follow_forks(void)
{
    pthread_atfork(NULL, NULL, forget_batch);
}

__attribute__((visibility("default"))) void lastprof_on_collection(const wchar_t *phase,
                                                                   void *info);

void lastprof_on_collection(const wchar_t *phase, void *info __attribute__((unused)))
{
    uint64_t now_ns = lp_probe_now_ns(), tid = syscall(SYS_gettid);
    if (wcscmp(phase, L"start") == 0) {
        if (batch.count && (tid != batch.tid || now_ns - batch.end_ns >= BATCH_NS))
            tell_batch();
        began_ns = lp_probe_now_ns();
    } else if (began_ns) {
        batch = (lp_pauses){tid, now_ns, batch.count + 1, batch.length_ns + now_ns - began_ns};
        if (now_ns - began_ns >= SHORT_NS || now_ns - told_ns >= BATCH_NS)
            tell_batch();
    }
}
