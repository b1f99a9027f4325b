#include "probes/preload/frames.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

enum { MAX_RANGES = 1024 };

static const char *const runtimes[] = {
    "/libc.so",   "/libc-2", "/ld-",         "/libpthread",         "/libdl",    "/libgcc_s",
    "/libstdc++", "/libc++", "/libgfortran", "/libifcore",          "/libflang", "/libnvf",
    "/libgomp",   "/libomp", "/libiomp5",    "/liblastprof-preload"};

typedef struct {
    uint64_t start;
    _Atomic uint64_t end; /* written last */
    bool is_runtime;
} range;

static range ranges[MAX_RANGES];
static _Atomic unsigned range_count;

/* Returns whether this line of /proc/self/maps is the address's. */
static bool take_line(const char *line, uint64_t address, range *found)
{
    char *dash;
    found->start = strtoull(line, &dash, 16);
    found->end = *dash ? strtoull(dash + 1, NULL, 16) : 0;
    if (found->end <= address)
        return false;
    const char *name = strrchr(line, '/');
    for (size_t i = 0; name && i < sizeof runtimes / sizeof *runtimes; i++)
        found->is_runtime |= strncmp(name, runtimes[i], strlen(runtimes[i])) == 0;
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
    uint64_t caller;
    unsigned most;
    enum { IN_LIBRARY, IN_RUNTIME, IN_PROGRAM } part;
    lp_frames *frames;
} walk;

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *data)
{
    walk *w = data;
    int is_exact;
    uint64_t address = _Unwind_GetIPInfo(context, &is_exact);
    /* The unwinder stops for want of tables too, but only the outermost frame returns to 0. */
    if (!address) {
        w->frames->ending = w->part == IN_LIBRARY ? LP_FRAMES_CUT : LP_FRAMES_WHOLE;
        return _URC_END_OF_STACK;
    }
    address -= !is_exact;
    if (w->part == IN_LIBRARY && address != w->caller)
        return _URC_NO_REASON;
    if (w->part != IN_PROGRAM) {
        w->part = lp_is_in_runtime(address) ? IN_RUNTIME : IN_PROGRAM;
        if (w->part == IN_PROGRAM || address == w->caller)
            w->frames->depth = 0;
    }
    if (w->frames->depth < w->most)
        w->frames->addresses[w->frames->depth++] = address;
    if (w->frames->depth < w->most || w->part != IN_PROGRAM)
        return _URC_NO_REASON;
    w->frames->ending = LP_FRAMES_TOO_DEEP;
    return _URC_END_OF_STACK;
}

#if __GLIBC_PREREQ(2, 35) && __GNUC__ >= 12
static void walk_safely(walk *w)
{
    _Unwind_Backtrace(visit, w);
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
        _Unwind_Backtrace(visit, w);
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

/* The unwinder is this library's own copy, so it shares no lock with the program's. */
void lp_walk_frames(uint64_t caller, unsigned most, lp_frames *frames)
{
    frames->addresses[0] = caller;
    frames->depth = 1;
    frames->ending = LP_FRAMES_CUT;
    walk_safely(&(walk){caller, most, IN_LIBRARY, frames});
}

/* The unwinder sets itself up in its first walk, which a signal handler's walk would wait for. */
bool lp_start_frames(void)
{
    lp_frames frames;
    lp_walk_frames(LP_CALLER, 1, &frames);
    return guard_forks();
}
