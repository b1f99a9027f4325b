#include "probes/clock.h"
#include "probes/counters.h"
#include "probes/lastprof.h"
#include "probes/pause.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { BUCKETS = 2048, MAX_DEPTH = 1 << 24 };

/* Only this thread writes its slot, so nothing there needs a locked instruction. */
#define GET(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define SET(field, value) atomic_store_explicit(&(field), value, memory_order_release)
#define ADD(field, more) SET(field, GET(field) + (more))

typedef struct {
    uint64_t unpaused_ns;
    bool has_counts;
    long long counts[LP_MAX_REGION_EVENTS];
} reading;

typedef struct {
    lp_board *board;
    lp_slot *slot;
    lp_thread_counters *counters; /* or NULL */
    lp_clock clock;
    uint64_t last_ns; /* its latest reading */
    unsigned event_count;
    bool marking, mark_dropped;
    uint16_t *stack; /* of the open regions' indexes */
    size_t depth, capacity;
    uint16_t buckets[BUCKETS];      /* a region's index plus 1 */
    reading begins[LP_MAX_REGIONS]; /* of each region's outermost open call */
} thread;

static _Thread_local struct {
    thread *thread;
    bool closed; /* to calls: for good, or to a signal handler's while another runs */
    bool forked; /* it may end regions that its parent began */
} own;

static pthread_key_t thread_key;

static void free_thread(thread *t)
{
    munmap(t->slot, sizeof *t->slot);
    free(t->stack);
    munmap(t, sizeof *t);
    own.thread = NULL;
}

static void end_thread(void *data)
{
    thread *t = data;
    own.closed = true;
    if (t->counters)
        lp_thread_counters_close(t->counters);
    free_thread(t);
}

static void after_fork(void)
{
    if (!own.thread || own.closed)
        return;
    own.forked |= own.thread->depth > 0;
    free(own.thread->counters);
    free_thread(own.thread);
    pthread_setspecific(thread_key, NULL);
}

static void watch_threads(void)
{
    lp_start_clock(lp_find_board());
    pthread_key_create(&thread_key, end_thread);
    pthread_atfork(NULL, NULL, after_fork);
}

static thread *new_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    lp_board *board = lp_find_board();
    lp_slot *slot = board && board->regions != LP_REGIONS_IGNORED ? lp_take_slot(board) : NULL;
    if (!slot)
        return NULL;
    /* Unlike calloc, this never touches the pages of regions that do not exist. */
    thread *t = mmap(NULL, sizeof *t, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (t == MAP_FAILED) {
        board->problems |= LP_PROBLEM_NO_SEAT;
        munmap(slot, sizeof *slot);
        return NULL;
    }
    t->board = board;
    t->slot = slot;
    t->marking = board->regions == LP_REGIONS_MARKED;
    t->event_count = board->event_count <= LP_MAX_REGION_EVENTS ? board->event_count : 0;
    t->counters = t->event_count ? lp_thread_counters_open(board) : NULL;
    pthread_once(&once, watch_threads);
    pthread_setspecific(thread_key, t);
    return t;
}

/* Marks must be in order. */
static uint64_t read_clock(thread *t)
{
    uint64_t now_ns = lp_read_clock(&t->clock);

    if (now_ns > t->last_ns)
        t->last_ns = now_ns;
    return t->last_ns;
}

/* Not memcmp, whose samples would pass for the program's. */
static bool is_named(const char *known, const char *name, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (known[i] != name[i])
            return false;
    return !known[length];
}

/* The index of a region, which is added if it is new; or -1. */
static int find_region(thread *t, const char *name, size_t length)
{
    if (length == 0 || length >= LP_REGION_NAME_BYTES) {
        t->board->problems |= LP_PROBLEM_BAD_NAME;
        return -1;
    }
    uint32_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash * 33 + (unsigned char)name[i];
    uint32_t at = hash * 2654435761U / (UINT32_MAX / BUCKETS + 1);
    for (; t->buckets[at]; at = (at + 1) % BUCKETS) {
        const char *known = t->slot->regions[t->buckets[at] - 1].name;
        if (is_named(known, name, length))
            return t->buckets[at] - 1;
    }
    uint32_t index = GET(t->slot->region_count);
    if (index >= LP_MAX_REGIONS) {
        t->board->problems |= LP_PROBLEM_MANY_NAMES;
        return -1;
    }
    memcpy(t->slot->regions[index].name, name, length);
    SET(t->slot->region_count, index + 1);
    t->buckets[at] = index + 1;
    return (int)index;
}

/* The ring's last place says that from there on the region is unknown. */
static bool push_mark(thread *t, uint64_t mark)
{
    uint64_t head = GET(t->slot->head);
    uint64_t room = LP_MARKS - (head - atomic_load_explicit(&t->slot->tail, memory_order_acquire));
    if (room == 0)
        return false;
    t->slot->marks[head % LP_MARKS] = room > 1 ? mark : mark | LP_MARK_UNKNOWN;
    SET(t->slot->head, head + 1);
    if ((head + 1) % (LP_MARKS / 4) == 0)
        lp_wake_recorder(t->board);
    return room > 1;
}

static void mark_innermost(thread *t, uint64_t now_ns)
{
    uint64_t mark =
        (now_ns - t->board->start_ns) << LP_MARK_BITS | (t->depth ? t->stack[t->depth - 1] + 1 : 0);
    if (t->mark_dropped)
        push_mark(t, GET(t->slot->latest_mark));
    t->mark_dropped = !push_mark(t, mark);
    SET(t->slot->latest_mark, mark);
}

static bool make_room(thread *t)
{
    if (t->depth < t->capacity)
        return true;
    size_t capacity = t->capacity ? 2 * t->capacity : 64;
    uint16_t *stack = capacity <= MAX_DEPTH ? realloc(t->stack, capacity * sizeof *stack) : NULL;
    if (stack) {
        t->stack = stack;
        t->capacity = capacity;
    }
    return stack != NULL;
}

static void begin(thread *t, int index)
{
    if (!make_room(t))
        return;
    lp_region_sums *sums = &t->slot->regions[index];
    t->stack[t->depth++] = index;
    ADD(sums->open, 1);
    uint64_t now_ns = read_clock(t);
    if (t->marking)
        mark_innermost(t, now_ns);
    if (!GET(sums->first_ns))
        SET(sums->first_ns, now_ns);
    if (GET(sums->open) > 1)
        return;
    reading *start = &t->begins[index];
    start->unpaused_ns = lp_unpaused_ns(now_ns);
    start->has_counts = t->counters && lp_thread_counters_read(t->counters, start->counts);
}

/* Gives up the regions that were begun within this one and are still open. */
static void pop(thread *t, int index)
{
    for (int inner; (inner = t->stack[--t->depth]) != index;) {
        ADD(t->slot->regions[inner].open, -1);
        t->slot->regions[inner].mistakes |= LP_NEVER_ENDED;
    }
    ADD(t->slot->regions[index].open, -1);
}

static void end(thread *t, int index)
{
    lp_region_sums *sums = &t->slot->regions[index];
    if (GET(sums->open) == 0) {
        sums->mistakes |= own.forked ? 0 : LP_NEVER_BEGUN;
        return;
    }
    /* Each end books what came since the last, so that a recursive call counts once, and one missed
     * end does not hold back all later calls. */
    bool outermost = GET(sums->open) == 1;
    reading *start = &t->begins[index];
    long long counts[LP_MAX_REGION_EVENTS];
    bool counted = start->has_counts && lp_thread_counters_read(t->counters, counts);
    uint64_t now_ns = read_clock(t);
    pop(t, index);
    if (t->marking)
        mark_innermost(t, now_ns);
    /* Another thread's pause can set the clock back by a few nanoseconds. */
    int64_t elapsed_ns = (int64_t)(lp_unpaused_ns(now_ns) - start->unpaused_ns);
    if ((lp_is_paused() && (elapsed_ns <= 0 || !outermost)) ||
        now_ns - t->board->start_ns < t->board->delay_ns)
        return;
    elapsed_ns = elapsed_ns > 0 ? elapsed_ns : 1;
    for (unsigned i = 0; counted && i < t->event_count; i++)
        ADD(sums->counts[i], counts[i] - start->counts[i]);
    if (!outermost) {
        start->unpaused_ns += elapsed_ns;
        if ((start->has_counts = counted))
            memcpy(start->counts, counts, t->event_count * sizeof *counts);
    }
    SET(sums->last_ns, now_ns);
    ADD(sums->counted_ns, counted ? elapsed_ns : 0);
    ADD(sums->elapsed_ns, elapsed_ns);
    ADD(sums->calls, 1);
}

static void act(void (*action)(thread *t, int index), const char *name, size_t limit, bool padded)
{
    if (own.closed)
        return;
    own.closed = true;
    atomic_signal_fence(memory_order_seq_cst);
    int saved_errno = errno;
    if (!own.thread) {
        int cancel_state;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        own.thread = new_thread();
        pthread_setcancelstate(cancel_state, NULL);
    }
    thread *t = own.thread;
    size_t length = name ? strnlen(name, limit) : 0;
    while (padded && length && name[length - 1] == ' ')
        length--;
    int index = t ? find_region(t, name, length) : -1;
    if (index >= 0)
        action(t, index);
    errno = saved_errno;
    atomic_signal_fence(memory_order_seq_cst);
    own.closed = !t;
}

void lastprof_region_begin(const char *name)
{
    if (!GET(lp_is_alone))
        act(begin, name, LP_REGION_NAME_BYTES, false);
}

void lastprof_region_end(const char *name)
{
    if (!GET(lp_is_alone))
        act(end, name, LP_REGION_NAME_BYTES, false);
}

/* Fortran compilers add an underscore and pass the length, some in 32 bits and some in 64. */
void lastprof_region_begin_(const char *name, uint32_t length)
{
    if (!GET(lp_is_alone))
        act(begin, name, length, true);
}

void lastprof_region_end_(const char *name, uint32_t length)
{
    if (!GET(lp_is_alone))
        act(end, name, length, true);
}
