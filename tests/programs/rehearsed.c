/* The loops that the rehearsal's workloads describe, each in a region of its own name.
 * usage: rehearsed streaming|chasing|computing|calling MILLISECONDS */
#include "work.h"

#include <lastprof.h>
#include <string.h>
#include <sys/mman.h>

enum { STREAM_BYTES = 32 << 20, NODES = 1 << 17, VALUES = 512 };

typedef double pair __attribute__((vector_size(16)));

typedef struct node {
    struct node *next;
    long padding[7];
} node;

static volatile double sink;

APART static double streaming(const pair *values, size_t count)
{
    pair a = {0}, b = {0}, c = {0}, d = {0};
    for (size_t i = 0; i < count; i += 4) {
        a += values[i]; /* line: streaming */
        b += values[i + 1];
        c += values[i + 2];
        d += values[i + 3];
    }
    return (a + b + c + d)[0];
}

APART static const node *chasing(const node *at, long steps)
{
    while (steps--)
        at = at->next; /* line: chasing */
    return at;
}

APART static double computing(const double *values, long count)
{
    double result = 1;
    for (long i = 0; i < count; i++)
        result = values[i % VALUES] / result + 1; /* line: computing */
    return result;
}

/* Nearly every instruction moves the stack pointer. */
APART static void leaf(void)
{
#if defined(__x86_64__)
    __asm__ volatile(".rept 8; push %rbx; .cfi_adjust_cfa_offset 8; pause; .endr;"
                     ".rept 8; pop %rbx; .cfi_adjust_cfa_offset -8; .endr");
#endif
}

APART static void calling(long calls)
{
    while (calls--) {
        leaf();
        sink = 0;
    }
}

static void *large_pages(size_t bytes)
{
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        exit(1);

    madvise(start, bytes, MADV_HUGEPAGE);
    return start;
}

static void stream(long ms)
{
    const pair *values = memset(large_pages(STREAM_BYTES), 0, STREAM_BYTES);
    REPEAT_MS(ms, sink = streaming(values, STREAM_BYTES / sizeof *values));
}

/* The generator visits every number below a power of two, so the nodes form one ring. */
static void chase(long ms)
{
    node *nodes = large_pages(NODES * sizeof *nodes);
    for (unsigned i = 0; i < NODES; i++)
        nodes[i].next = &nodes[(i * 1664525 + 1013904223) % NODES];

    const node *at = nodes;
    REPEAT_MS(ms, at = chasing(at, NODES));
    sink = at == nodes;
}

static void compute(long ms)
{
    static double values[VALUES];
    for (int i = 0; i < VALUES; i++)
        values[i] = i + 1;

    REPEAT_MS(ms, sink = computing(values, 1000000));
}

static void call(long ms)
{
    REPEAT_MS(ms, calling(1000));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long ms);
    } loops[] = {
        {"streaming", stream}, {"chasing", chase}, {"computing", compute}, {"calling", call}};
    long ms = argument(argc, argv, 2);

    for (size_t i = 0; i < sizeof loops / sizeof *loops; i++)
        if (strcmp(argv[1], loops[i].name) == 0) {
            lastprof_region_begin(loops[i].name);
            loops[i].run(ms);
            lastprof_region_end(loops[i].name);
            return 0;
        }
    return 2;
}
