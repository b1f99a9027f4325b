/* Loops that wait for memory, each for one reason.
 * usage: memory blend|chase|lookup|lookup_and_branch REPEATS */
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline))

enum { SIDE = 256, NODES = 1 << 16, TABLE_BITS = 25 };

float plain[SIDE][SIDE], offsets[SIDE][SIDE], weights[SIDE][SIDE];
volatile unsigned sink, tallies[3];

/* One of the four accesses walks a column. */
KERNEL void blend(void)
{
    for (int r = 0; r < SIDE; r++)
        for (int c = 0; c < SIDE; c++)
            plain[r][c] = offsets[r][c] + weights[c][r] * plain[r][c]; /* line: blend */
}

static unsigned next_random(unsigned state)
{
    return state * 1664525 + 1013904223;
}

typedef struct node {
    struct node *next;
    long padding[7];
} node;

/* The generator visits every number below a power of two, so the nodes form one ring. */
static node *shuffled_ring(void)
{
    node *nodes = malloc(NODES * sizeof *nodes);
    for (unsigned i = 0; i < NODES; i++)
        nodes[i].next = &nodes[next_random(i) % NODES];
    return nodes;
}

KERNEL node *chase(node *p, long steps)
{
    while (steps--)
        p = p->next; /* line: chase */
    return p;
}

static int *large_table(void)
{
    size_t size = sizeof(int) << TABLE_BITS;
    return memset(malloc(size), 1, size);
}

KERNEL unsigned look_up(const int *table, long count)
{
    unsigned hash = 1;
    while (count--) {
        hash = next_random(hash);
        hash += table[hash >> (32 - TABLE_BITS)]; /* line: lookup */
    }
    return hash;
}

/* The branch is random, but it is resolved while the load waits. */
KERNEL unsigned look_up_and_branch(const int *table, long count)
{
    unsigned hash = 1, coin = 1;
    while (count--) {
        coin = coin * 22695477 + 1;
        tallies[1] += 1;
        tallies[2] += 2;
        if (coin >> 31)
            tallies[0] = 1;

        hash = next_random(hash);
        hash += table[hash >> (32 - TABLE_BITS)]; /* line: beside_branch */
    }
    return hash;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;

    const char *name = argv[1];
    long repeats = strtol(argv[2], NULL, 10);
    if (strcmp(name, "blend") == 0)
        while (repeats--)
            blend();
    else if (strcmp(name, "chase") == 0)
        sink = chase(shuffled_ring(), repeats) != NULL;
    else if (strcmp(name, "lookup") == 0)
        sink = look_up(large_table(), repeats);
    else if (strcmp(name, "lookup_and_branch") == 0)
        sink = look_up_and_branch(large_table(), repeats);
    else
        return 2;
    return 0;
}
