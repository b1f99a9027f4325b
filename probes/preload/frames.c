#include "probes/preload/frames.h"

#include "probes/preload/rules.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

enum { MAX_RANGES = 1024 };

static const char *const runtimes[] = {"/libc.so",     "/libc-2",    "/ld-",       "/libpthread",
                                       "/libdl",       "/libgcc_s",  "/libstdc++", "/libc++",
                                       "/libgfortran", "/libifcore", "/libflang",  "/libnvf",
                                       "/libgomp",     "/libomp",    "/libiomp5",  "/liblastprof-"};

/* These stand in for no function, so their calls are their own and not the program's. */
static const char *const agents[] = {"/liblastprof-jvm", "/liblastprof-python"};

typedef struct {
    uint64_t start;
    _Atomic uint64_t end; /* written last */
    bool is_runtime;
} range;

static range ranges[MAX_RANGES];
static _Atomic unsigned range_count;

static bool starts_with_any(const char *name, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

/* Returns whether this line of /proc/self/maps is the address's. */
static bool take_line(const char *line, uint64_t address, range *found)
{
    char *dash;
    found->start = strtoull(line, &dash, 16);
    found->end = *dash ? strtoull(dash + 1, NULL, 16) : 0;
    if (found->end <= address)
        return false;
    const char *name = strrchr(line, '/');
    found->is_runtime = name &&
                        starts_with_any(name, runtimes, sizeof runtimes / sizeof *runtimes) &&
                        !starts_with_any(name, agents, sizeof agents / sizeof *agents);
    return true;
}

/* dladdr and dl_iterate_phdr take locks that another thread may hold while it waits for this one.
 */
static bool read_range(uint64_t address, range *found)
{
    int fd = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    char chunk[1024], line[512];
    size_t length = 0;
    bool is_found = false;
    for (long count; !is_found && (count = syscall(SYS_read, fd, chunk, sizeof chunk)) > 0;)
        for (long i = 0; !is_found && i < count; i++) {
            bool ends = chunk[i] == '\n';
            line[length] = (char)(ends ? '\0' : chunk[i]);
            length = ends ? 0 : length + (length < sizeof line - 1);
            line[sizeof line - 1] = '\0';
            is_found = ends && take_line(line, address, found);
        }
    syscall(SYS_close, fd);
    return is_found;
}

static __attribute__((noinline)) bool learn_range(uint64_t address)
{
    unsigned count = range_count;
    int saved = errno;
    range found = {0};
    if (count < MAX_RANGES && read_range(address, &found) && (count = range_count++) < MAX_RANGES) {
        ranges[count].start = found.start;
        ranges[count].is_runtime = found.is_runtime;
        ranges[count].end = found.end;
    }
    errno = saved;
    return found.is_runtime;
}

bool lp_is_in_runtime(uint64_t address)
{
    for (unsigned i = 0, count = range_count; i < count && i < MAX_RANGES; i++)
        if (address < ranges[i].end && address >= ranges[i].start)
            return ranges[i].is_runtime;
    return learn_range(address);
}

typedef struct {
    const lp_origin *origin;
    uint64_t caller;
    unsigned most;
    enum { IN_LIBRARY, IN_RUNTIME, IN_PROGRAM } part;
    lp_frames *frames;
    lp_stack_reads *reads;
} walk;

static void begin_walk(walk *w)
{
    w->part = IN_LIBRARY;
    w->frames->addresses[0] = w->caller;
    w->frames->depth = 1;
    w->frames->ending = LP_FRAMES_CUT;
    w->reads->count = 0;
}

static void reach_outermost(const walk *w)
{
    w->frames->ending = w->part == IN_LIBRARY ? LP_FRAMES_CUT : LP_FRAMES_WHOLE;
}

/* Returns whether the walk goes on. */
static inline bool take_frame(walk *w, uint64_t address)
{
    if (w->part == IN_LIBRARY && address != w->caller)
        return true;

    if (w->part != IN_PROGRAM) {
        w->part = lp_is_in_runtime(address) ? IN_RUNTIME : IN_PROGRAM;
        if (w->part == IN_PROGRAM || address == w->caller)
            w->frames->depth = 0;
    }

    if (w->frames->depth < w->most)
        w->frames->addresses[w->frames->depth++] = address;
    if (w->frames->depth < w->most || w->part != IN_PROGRAM)
        return true;
    w->frames->ending = LP_FRAMES_TOO_DEEP;
    return false;
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *data)
{
    int is_exact;
    uint64_t address = _Unwind_GetIPInfo(context, &is_exact);

    /* The unwinder stops for want of tables too, but only the outermost frame returns to 0. */
    if (!address)
        reach_outermost(data);
    return address && take_frame(data, address - !is_exact) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static uint64_t read_word(lp_stack_reads *reads, uint64_t address)
{
    const uint64_t *place = (const uint64_t *)address;

    if (reads->count < reads->room)
        reads->words[reads->count] = (lp_stack_word){place, *place};
    reads->count++;
    return *place;
}

/* Most functions use the frame pointer's register for other values, so it is only read, from where
 * a callee has saved it, when a rule needs it. */
typedef struct {
    uint64_t sp, fp_place, return_place;
} position;

/* False if the caller's frame would not lie above this one. */
static bool step(position *at, lp_frame_rule rule, lp_stack_reads *reads)
{
    bool needs_fp = rule.cfa_kind != LP_CFA_FROM_SP || rule.fp_kind == LP_SAVED_NEAR_FP;
    uint64_t fp = needs_fp ? read_word(reads, at->fp_place) : 0;

    uint64_t cfa = (rule.cfa_kind == LP_CFA_FROM_SP ? at->sp : fp) + rule.cfa_offset;
    if (rule.cfa_kind == LP_CFA_STORED)
        cfa = read_word(reads, cfa);
    if (cfa <= at->sp)
        return false;

    at->sp = cfa;
    at->return_place = cfa + rule.return_offset;
    if (rule.fp_kind != LP_SAVED_IN_PLACE)
        at->fp_place = (rule.fp_kind == LP_SAVED_NEAR_FP ? fp : cfa) + rule.fp_offset;
    return true;
}

/* Pointer authentication signs a return address in its upper bits. */
static uint64_t without_signature(uint64_t address)
{
#ifdef __aarch64__
    address &= (UINT64_C(1) << 48) - 1;
#endif
    return address;
}

/* False if it meets a frame that takes libgcc's unwinder. */
static bool walk_by_rules(walk *w)
{
    uint64_t epoch = lp_code_epoch;
    position at = {w->origin->callers_sp, (uintptr_t)&w->origin->record[0],
                   (uintptr_t)&w->origin->record[1]};

    for (uint64_t address; (address = without_signature(read_word(w->reads, at.return_place)));) {
        lp_frame_rule rule = lp_frame_rule_at(address - 1, epoch);

        if (!take_frame(w, address - 1) || rule.cfa_kind == LP_CFA_NO_TABLE)
            return true;
        if (rule.cfa_kind == LP_CFA_OUTERMOST)
            break;
        if (rule.cfa_kind == LP_CFA_UNUSUAL || !step(&at, rule, w->reads))
            return false;
    }

    reach_outermost(w);
    return true;
}

/* libgcc's unwinder is this library's own copy, so it shares no lock with the program's. */
static void walk_any_frames(walk *w)
{
    if (walk_by_rules(w))
        return;

    begin_walk(w);
    _Unwind_Backtrace(visit, w);
}

#if __GLIBC_PREREQ(2, 35) && __GNUC__ >= 12
static void walk_safely(walk *w)
{
    walk_any_frames(w);
}

static bool guard_forks(void)
{
    return true;
}
#else
/* Older unwinders take the loader's lock, which a fork in another thread leaves taken for good. */
static _Atomic unsigned walkers;
static bool is_unsafe;

static void walk_safely(walk *w)
{
    walkers++;
    if (!is_unsafe)
        walk_any_frames(w);
    walkers--;
}

static void after_fork(void)
{
    is_unsafe |= walkers > 0;
}

static bool guard_forks(void)
{
    return pthread_atfork(NULL, NULL, after_fork) == 0;
}
#endif

void lp_walk_frames(const lp_origin *origin, uint64_t caller, unsigned most, lp_frames *frames,
                    lp_stack_reads *reads)
{
    walk w = {origin, caller, most, IN_LIBRARY, frames, reads};

    begin_walk(&w);
    walk_safely(&w);
}

static _Unwind_Reason_Code stop(struct _Unwind_Context *context __attribute__((unused)),
                                void *data __attribute__((unused)))
{
    return _URC_END_OF_STACK;
}

/* libgcc sets itself up in its first walk, which a signal handler's walk would wait for. */
bool lp_start_frames(void)
{
    _Unwind_Backtrace(stop, NULL);
    return guard_forks();
}
