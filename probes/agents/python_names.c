/* Lets Python name its calls only while the thread's stack has room for that.
 *
 * A named call takes some 500 bytes of C stack, and counts towards a limit that cannot be raised,
 * 5,000 calls in Python 3.12. A plain call does neither. So the deeper calls run as plain ones. */
#include "probes/agents/messages.h"
#include "probes/agents/perf_map.h"
#include "probes/agents/python.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    STACK_SHARE = 8, /* names may take one part in so many of a stack, */
    MOST_BYTES = 1 << 20,
    STEP_BYTES = 32 << 10, /* and its size is read again after so much, as a limit may be lowered */
};

static lp_py_evaluator *_Atomic name_and_evaluate; /* CPython's; NULL while nothing is named */

/* The part of this thread's stack in which calls are named. It grows on demand. */
static __thread struct {
    uintptr_t low, high;
    bool is_whole;
} room;

static __attribute__((noinline)) bool grow_room(uintptr_t frame)
{
    int saved = errno;
    pthread_attr_t attributes;
    void *bottom = NULL;
    size_t bytes = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &bytes);
        pthread_attr_destroy(&attributes);
    }
    errno = saved;

    room.high = (uintptr_t)bottom + bytes;
    uintptr_t lowest =
        room.high - (bytes / STACK_SHARE < MOST_BYTES ? bytes / STACK_SHARE : MOST_BYTES);
    room.is_whole = frame - STEP_BYTES <= lowest || frame >= room.high;
    room.low = room.is_whole ? lowest : frame - STEP_BYTES;
    return frame >= room.low && frame < room.high;
}

static lp_py_evaluator evaluate;

/* The evaluator is the interpreter's, so other threads' calls have no names meanwhile either. */
static __attribute__((noinline)) lp_py_object *evaluate_plainly(void *thread, void *frame,
                                                                int throws)
{
    static atomic_bool has_warned;
    void *interpreter = lp_py_interpreter();
    bool is_in_charge = lp_py_evaluator_of(interpreter) == evaluate;

    if (!atomic_exchange(&has_warned, true))
        lp_agent_say(
            "note unnamed warning Python functions are not named while a thread uses more than "
            "%zu KiB of its stack, since names could overflow it; their time is in the "
            "last caller that has a name.",
            (size_t)(room.high - room.low) >> 10);

    if (is_in_charge)
        lp_py_set_evaluator(interpreter, lp_py_evaluate);
    lp_py_object *result = lp_py_evaluate(thread, frame, throws);
    if (is_in_charge && name_and_evaluate && lp_py_evaluator_of(interpreter) == lp_py_evaluate)
        lp_py_set_evaluator(interpreter, evaluate);
    return result;
}

static lp_py_object *evaluate(void *thread, void *frame, int throws)
{
    lp_py_evaluator *named = name_and_evaluate;
    if (!named)
        return lp_py_evaluate(thread, frame, throws);

    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    bool has_room = (here >= room.low && here < room.high) || (!room.is_whole && grow_room(here));
    return has_room ? named(thread, frame, throws) : evaluate_plainly(thread, frame, throws);
}

/* CPython appends to the file that is there. */
LP_FOR_PYTHON int lastprof_create_map(void);
int lastprof_create_map(void)
{
    int fd = lp_agent_create_map("Python");

    return fd >= 0 && close(fd) == 0;
}

/* Call it just after sys.activate_stack_trampoline. */
LP_FOR_PYTHON void lastprof_guard_names(void);
void lastprof_guard_names(void)
{
    name_and_evaluate = lp_py_evaluator_of(lp_py_interpreter());
    lp_py_set_evaluator(lp_py_interpreter(), evaluate);
}

/* Call it before that function or its opposite, which fail or recurse with another evaluator. */
LP_FOR_PYTHON void lastprof_end_names(void);
void lastprof_end_names(void)
{
    name_and_evaluate = NULL;
    if (lp_py_evaluator_of(lp_py_interpreter()) == evaluate)
        lp_py_set_evaluator(lp_py_interpreter(), lp_py_evaluate);
}

/* A child has no map yet. */
static void suspend_names(void)
{
    name_and_evaluate = NULL;
}

__attribute__((constructor)) static void follow_forks(void)
{
    pthread_atfork(NULL, NULL, suspend_names);
}
