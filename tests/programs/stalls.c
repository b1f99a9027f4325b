/* stalls chase|lookup|divide|choose|blocks MS: spends that CPU time in the function of that name,
 * and there on the marked line. In `blocks`, two marked lines take it in a ratio of 3 to 1. */
#include "work.h"

#include <string.h>

enum { NODES = 1 << 19, ENTRIES = 1 << 24, TURNS = 10000 };

typedef struct node {
    struct node *next;
    long padding[7];
} node;

static node nodes[NODES];
static uint32_t table[ENTRIES];
static volatile double numerator = 3, quotient;
static volatile uint64_t sink;

APART node *chase(node *at, long steps)
{
    while (steps--)
        at = at->next; /* line: chase */
    return at;
}

APART uint32_t lookup(uint32_t hash, long turns)
{
    while (turns--) {
        hash = hash * 1664525 + 1013904223;
        hash += table[hash >> 8]; /* line: lookup */
    }
    return hash;
}

APART double divide(double above, long turns)
{
    double value = 1;
    for (long i = 0; i < turns; i++)
        value = above / (value + 1.5); /* line: divide */
    return value;
}

APART void choose(uint32_t random_bits, long turns)
{
    static volatile uint32_t a, b, c, d, e;
    while (turns--) {
        random_bits = random_bits * 1664525 + 1013904223;
        switch (random_bits >> 29) { /* line: choose */
        case 0:
            a = 1;
            break;
        case 1:
            b = 2;
            break;
        case 2:
            c = random_bits;
            break;
        case 3:
            d = 4;
            break;
        case 4:
            e = 5;
            break;
        default:
            sink = turns;
        }
    }
    sink = random_bits + a + b + c + d + e;
}

#ifdef __aarch64__
#define MULTIPLY(value, times)                                                                     \
    __asm__ volatile(".rept " #times "\nmul %0, %0, %0\n.endr" : "+r"(value))
#else
#define MULTIPLY(value, times)                                                                     \
    __asm__ volatile(".rept " #times "\nimul %0, %0\n.endr" : "+r"(value))
#endif

/* An odd number's powers are never 0, but the branch ends a basic block. */
APART uint64_t blocks(uint64_t value, long turns)
{
    while (turns--) {
        MULTIPLY(value, 150); /* line: three_quarters */
        if (value == 0)
            break;
        MULTIPLY(value, 50); /* line: one_quarter */
    }
    return value;
}

/* Sattolo's shuffle makes one ring of all nodes. */
static void shuffle(void)
{
    for (long i = 0; i < NODES; i++)
        nodes[i].next = &nodes[i];
    for (long i = NODES - 1; i > 0; i--) {
        node *other = &nodes[random() % i], *next = other->next;
        other->next = nodes[i].next;
        nodes[i].next = next;
    }
}

int main(int argc, char **argv)
{
    int64_t ms = (int64_t)argument(argc, argv, 2);
    node *at = nodes;

    if (strcmp(argv[1], "chase") == 0) {
        shuffle();
        REPEAT_MS(ms, at = chase(at, TURNS));
    } else if (strcmp(argv[1], "lookup") == 0) {
        memset(table, 1, sizeof table);
        REPEAT_MS(ms, sink = lookup(sink, TURNS));
    } else if (strcmp(argv[1], "divide") == 0) {
        REPEAT_MS(ms, quotient = divide(numerator, TURNS));
    } else if (strcmp(argv[1], "choose") == 0) {
        REPEAT_MS(ms, choose(sink, TURNS));
    } else {
        REPEAT_MS(ms, sink = blocks(sink | 1, TURNS));
    }
    return at == NULL;
}
