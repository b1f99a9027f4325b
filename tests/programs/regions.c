/* regions CASE N: regions in which the page faults, or the time or instructions, are known. */
#include "work.h"

#include <errno.h>
#include <lastprof.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static long n;
static pthread_barrier_t barrier;

APART void fault(long count)
{
    enum { PAGES = 64 }; /* too few to become a huge page */
    long page_bytes = sysconf(_SC_PAGESIZE);
    volatile char *pages =
        mmap(NULL, PAGES * page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long i = 0; i < count; i++) {
        if (i % PAGES == 0)
            madvise((void *)pages, PAGES * page_bytes, MADV_DONTNEED);
        pages[i % PAGES * page_bytes] = 1;
    }
    munmap((void *)pages, PAGES * page_bytes);
}

static void fault_in(const char *name, long count)
{
    lastprof_region_begin(name);
    fault(count);
    lastprof_region_end(name);
}

/* N outside, N in `outer` itself, and 2 N in four calls of `inner`; all times the factor. */
static void *nest(void *factor)
{
    long unit = n * (long)factor;
    fault(unit);
    lastprof_region_begin("outer");
    for (int i = 0; i < 4; i++) {
        fault(unit / 4);
        fault_in("inner", unit / 2);
    }
    lastprof_region_end("outer");
    return NULL;
}

static void threads(void)
{
    pthread_t others[2];
    for (long i = 0; i < 2; i++)
        pthread_create(&others[i], NULL, nest, (void *)(i + 2));
    nest((void *)1);
    for (int i = 0; i < 2; i++)
        pthread_join(others[i], NULL);
}

static void *brief(void *unused)
{
    fault_in("brief", 1);
    return unused;
}

static void churn(void)
{
    for (long i = 0; i < n; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, brief, NULL);
        pthread_join(thread, NULL);
    }
}

static void recursive(void)
{
    lastprof_region_begin("self");
    fault(n);
    fault_in("self", n);
    lastprof_region_end("self");
}

static void unbalanced(void)
{
    lastprof_region_begin("good");
    lastprof_region_end("stray");
    lastprof_region_begin("leaked");
    fault(n);
    lastprof_region_end("good");
    lastprof_region_begin("unfinished");
    fault_in("later", 2 * n);
}

static void names(void)
{
    char name[300] = "";
    fault_in(NULL, 1);
    fault_in(memset(name, 'x', sizeof name - 1), 1);
    fault_in("a, \"b\"", 1);
    for (long i = 0; i < n; i++) {
        snprintf(name, sizeof name, "name %ld", i);
        fault_in(name, 1);
    }
}

static void forking(void)
{
    lastprof_region_begin("parent");
    pid_t child = fork();
    if (child == 0)
        fault_in("child", 2 * n);
    else
        waitpid(child, NULL, 0);
    fault(n);
    lastprof_region_end("parent");
}

static void killed(void)
{
    fault_in("done", n);
    lastprof_region_begin("open");
    raise(SIGKILL);
}

/* 2 N are measured, and 4 N are not. Only the main thread pauses. */
static void *work_around_pause(void *is_main)
{
    lastprof_region_begin("work");
    for (int step = 0; step < 3; step++) {
        if (step == 1)
            fault_in("hidden", 4 * n);
        else
            fault(n);
        pthread_barrier_wait(&barrier);
        if (is_main)
            (step == 0 ? lastprof_pause : lastprof_resume)();
        pthread_barrier_wait(&barrier);
    }
    lastprof_region_end("work");
    return NULL;
}

static void pausing(void)
{
    pthread_t other;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&other, NULL, work_around_pause, NULL);
    work_around_pause(&other);
    pthread_join(other, NULL);
}

/* Goes on after a line of input, with more marks than a ring holds. */
static void flood(void)
{
    fault_in("before", n);
    puts("ready");
    fflush(stdout);
    getchar();
    for (long i = 0; i < 100000; i++) {
        lastprof_region_begin("tiny");
        if (i == 90000)
            fault(n);
        lastprof_region_end("tiny");
    }
    fault_in("after", n);
    lastprof_pause();
    lastprof_resume();
    puts("done");
}

static void instructions(void)
{
    for (int i = 0; i < 10; i++) {
        lastprof_region_begin("outer");
        RETIRE(n * 300000);
        lastprof_region_begin("inner");
        RETIRE(n * 100000);
        lastprof_region_end("inner");
        lastprof_pause();
        RETIRE(n * 100000);
        lastprof_resume();
        lastprof_region_end("outer");
    }
}

/* Prints what it can see of the library's work. */
static void traces(void)
{
    errno = EDOM;
    lastprof_pause();
    lastprof_resume();
    lastprof_region_begin("one");
    lastprof_region_end("one");
    printf("%d\n", errno);
    fflush(stdout);
    execlp("ls", "ls", "/proc/self/fd", NULL);
}

int main(int argc, char **argv)
{
#define CASE(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(threads), CASE(churn),   CASE(recursive),   CASE(unbalanced),
                 CASE(names),   CASE(forking), CASE(killed),      CASE(pausing),
                 CASE(flood),   CASE(traces),  CASE(instructions)};
    n = argument(argc, argv, 2);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(cases[i].name, argv[1]) == 0) {
            cases[i].run();
            return 0;
        }
    return 2;
}
