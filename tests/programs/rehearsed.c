/* The loops that the rehearsal's workloads describe, each in a region of its own name.
 * usage: rehearsed streaming|smoothing|chasing|computing|calling MILLISECONDS */
#include "work.h"

#include <lastprof.h>
#include <string.h>
#include <sys/mman.h>

enum { STREAM_BYTES = 8 << 20, BLOCK_BYTES = 256 << 10, NODES = 1 << 17, VALUES = 512 };

typedef long pair __attribute__((vector_size(16)));

typedef struct node {
    struct node *next;
    long padding[7];
} node;

static volatile double sink;

#define READ_FOUR(at) ((void)(at)[0], (void)(at)[1], (void)(at)[2], (void)(at)[3])

/* Nearly all its instructions are loads, so that the host's skid makes no difference. */
APART static void streaming(const volatile pair *values, size_t count)
{
    for (const volatile pair *at = values; at < values + count; at += 16) {
        READ_FOUR(at);
        READ_FOUR(at + 4);
        READ_FOUR(at + 8);
        READ_FOUR(at + 12);
    }
}

/* From its code and the size of its data, this seems to wait for its own arithmetic. */
APART static double smoothing(const double *values, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total = 0.5 * (total + values[i]);
    return total;
}

APART static const node *chasing(const node *at, long steps)
{
    while (steps--)
        at = at->next;
    return at;
}

APART static double computing(const double *values, long count)
{
    double result = 1;
    for (long i = 0; i < count; i++)
        result = values[i % VALUES] / result + 1;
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
    REPEAT_MS(ms, streaming(values, STREAM_BYTES / sizeof *values));
}

static void smooth(long ms)
{
    const double *values = memset(large_pages(BLOCK_BYTES), 0, BLOCK_BYTES);
    REPEAT_MS(ms, sink = smoothing(values, BLOCK_BYTES / sizeof *values));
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

    /* So briefly that its speed follows from the made-up counts, and not from the host's clock. */
    REPEAT_MS(ms, sink = computing(values, 30000));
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
    } loops[] = {{"streaming", stream},
                 {"smoothing", smooth},
                 {"chasing", chase},
                 {"computing", compute},
                 {"calling", call}};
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
