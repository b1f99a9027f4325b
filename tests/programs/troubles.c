/* troubles KIND bad|good: one cause of slowness, or the same work without it. */
#include "work.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NODES = 1 << 17, VALUES = 1024, THREADS = 3, PAGES = 3 * 4096 };

static uint32_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 33;
}

static volatile struct {
    long next, payload[7];
} nodes[NODES] __attribute__((aligned(64)));

/* Five reads a cache line, so this is no strided walk. */
APART long chase(void)
{
    long sum = 0;
    for (long turn = 0, at = 0; turn < 1500000; turn++) {
        sum += nodes[at].payload[0] + nodes[at].payload[1] + nodes[at].payload[2];
        sum += nodes[at].payload[3];
        at = nodes[at].next;
    }
    return sum;
}

static void memory(int bad)
{
    long count = bad ? NODES : 64;
    for (long i = 0; i < count; i++)
        nodes[i].next = (i * 20077 + 12345) % count; /* one cycle through all */
    chase();
}

static volatile unsigned char coins[1 << 16];

APART void toss(void)
{
    for (unsigned i = 0; i < 64 * sizeof coins; i++)
        if (coins[i % sizeof coins])
            __asm__ volatile("nop");
}

static void branches(int bad)
{
    for (unsigned i = 0; i < sizeof coins; i++)
        coins[i] = bad ? next_random() % 2 : i < sizeof coins / 2;
    toss();
}

typedef float four __attribute__((vector_size(16)));
static volatile float singles[VALUES];
static volatile four fours[VALUES];

APART void scale_singles(void)
{
    for (unsigned i = 0; i < 2000 * VALUES; i++)
        singles[i % VALUES] = singles[i % VALUES] * 0.5F + 1;
}

APART void scale_fours(void)
{
    for (unsigned i = 0; i < 2000 * VALUES; i++)
        fours[i % VALUES] = fours[i % VALUES] * 0.5F + 1;
}

static void scalars(int bad)
{
    (bad ? scale_singles : scale_fours)();
}

APART void fill(volatile char *part)
{
    for (long page = 0; page < PAGES / THREADS; page++)
        part[page * 4096] = 1; /* line: touch */
}

static void *use(void *part)
{
    REPEAT_MS(60, fill(part));
    return NULL;
}

static void touches(int bad)
{
    size_t size = PAGES * 4096UL;
    char *all = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(all, size, MADV_NOHUGEPAGE);
    pthread_t threads[THREADS];
    for (int i = 0; bad && i < THREADS; i++)
        fill(all + i * size / THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, use, all + i * size / THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void writes(int bad)
{
    static const char text[8 * 50000];
    size_t size = bad ? 8 : sizeof text;
    int fd = open("written", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (size_t done = 0; done < sizeof text; done += size)
        if (write(fd, text + done, size) < 0) /* line: write */
            return;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(int bad);
    } kinds[] = {{"memory", memory},
                 {"branches", branches},
                 {"scalars", scalars},
                 {"touches", touches},
                 {"writes", writes}};
    for (size_t i = 0; argc == 3 && i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(argv[1], kinds[i].name) == 0) {
            kinds[i].run(strcmp(argv[2], "bad") == 0);
            return 0;
        }
    }
    return 2;
}
