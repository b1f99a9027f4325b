/* Kernels whose time goes to one line by construction, for bench/attribution.py. That line is
 * marked with the kernel's name. Each runs for the given milliseconds of CPU time. */
#include <math.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define KERNEL __attribute__((noinline))

/* A large array is several times any cache; a small one fits the first, but is too long for a
 * branch predictor to learn. */
enum { LARGE = 1 << 25, SMALL = 1 << 15, NODES = 1 << 21, ROW = 4096 + 8, TURNS = 1 << 16 };

typedef struct node {
    struct node *next;
    long key;
    long padding[6];
} node;

node *cursor;
uint32_t *table, *places, seed = 1;
double *matrix, values[1024], results[1024];
uint8_t coins[SMALL];
atomic_long shared;
volatile long sink;
long (*volatile actions[4])(long);

static uint32_t next_random(uint32_t state)
{
    return state * 1664525 + 1013904223;
}

KERNEL void chase(void)
{
    node *p = cursor;
    for (long i = 0; i < TURNS; i++) {
        p = p->next; /* stalls: chase */
    }
    cursor = p;
}

KERNEL void list_search(void)
{
    node *p = cursor;
    long found = 0;
    for (long i = 0; i < TURNS; i++) {
        found += p->key == i; /* stalls: list_search */
        p = p->next;
    }
    cursor = p;
    sink = found;
}

KERNEL void index_chase(void)
{
    uint32_t at = seed;
    for (uint32_t i = 0; i < TURNS; i++) {
        uint32_t mixed = next_random(at + i);
        at = table[mixed >> 7]; /* stalls: index_chase */
    }
    seed = at;
}

KERNEL void gather(void)
{
    const uint32_t *from = places + (seed = next_random(seed)) % (NODES - TURNS);
    long sum = 0;
    for (long i = 0; i < TURNS; i++) {
        uint32_t place = from[i];
        sum += table[place]; /* stalls: gather */
    }
    sink = sum;
}

KERNEL void histogram(void)
{
    uint32_t state = seed;
    for (long i = 0; i < TURNS; i++) {
        state = next_random(state);
        table[state >> 7] += 1; /* stalls: histogram */
    }
    seed = state;
}

KERNEL void column_sum(void)
{
    const double *column = matrix + (seed = next_random(seed)) % ROW;
    double sum = 0;
    for (long i = 0; i < 4096; i++) {
        sum += column[i * ROW]; /* stalls: column_sum */
    }
    results[0] = sum;
}

KERNEL void column_scale(void)
{
    double *column = matrix + (seed = next_random(seed)) % ROW;
    for (long i = 0; i < 4096; i++) {
        column[i * ROW] *= -1; /* stalls: column_scale */
    }
}

KERNEL void integer_division(void)
{
    uint64_t x = seed, divisor = sink % 5 + 7;
    for (long i = 0; i < TURNS; i++) {
        x = ~x / divisor; /* stalls: integer_division */
    }
    sink = (long)(x >> 1);
}

KERNEL void float_division(void)
{
    double s = 1;
    for (long i = 0; i < 1024; i++) {
        double above = values[i];
        s = above / s; /* stalls: float_division */
    }
    results[0] = s;
}

KERNEL void square_root(void)
{
    double s = 2;
    for (long i = 0; i < 1024; i++) {
        s = sqrt(s * values[i]); /* stalls: square_root */
    }
    results[0] = s;
}

KERNEL void sum_chain(void)
{
    double sum = 0;
    for (long i = 0; i < 1024; i++) {
        sum += values[i]; /* stalls: sum_chain */
    }
    results[0] = sum;
}

KERNEL void polynomial_chain(void)
{
    double y = 0;
    for (long i = 0; i < 1024; i++) {
        double coefficient = values[i];
        y = y * 0.5 + coefficient; /* stalls: polynomial_chain */
    }
    results[0] = y;
}

KERNEL void hash_chain(void)
{
    uint64_t hash = seed;
    for (long i = 0; i < TURNS; i++) {
        hash = (hash ^ hash >> 29) * hash * 0xbf58476d1ce4e5b9 + 1; /* stalls: hash_chain */
    }
    sink = (long)(hash >> 1);
}

KERNEL void atomic_add(void)
{
    for (long i = 0; i < TURNS; i++) {
        atomic_fetch_add(&shared, i); /* stalls: atomic_add */
    }
}

KERNEL void atomic_swap(void)
{
    long sum = 0;
    for (long i = 0; i < TURNS; i++) {
        long old = atomic_exchange(&shared, i); /* stalls: atomic_swap */
        sum ^= old;
    }
    sink = sum;
}

KERNEL void random_branch(void)
{
    for (long i = 0; i < SMALL; i++) {
        if (coins[i] & 1) /* stalls: random_branch */
            sink = i;
    }
}

KERNEL void random_choice(void)
{
    for (long i = 0; i < SMALL; i++) {
        if (coins[i] & 2) /* stalls: random_choice */
            sink = i;
        else
            results[i & 7] = 1;
    }
}

KERNEL void random_switch(void)
{
    for (long i = 0; i < SMALL; i++) {
        switch (coins[i] & 7) { /* stalls: random_switch */
        case 0:
            sink = i;
            break;
        case 1:
            results[0] = 1;
            break;
        case 2:
            seed = i;
            break;
        case 3:
            results[3] = 2;
            break;
        case 4:
            values[5] = 3;
            break;
        case 5:
            sink = 5;
            break;
        default:
            results[9] = 4;
        }
    }
}

KERNEL static long plus_one(long x)
{
    return x + 1;
}

KERNEL static long plus_two(long x)
{
    return x + 2;
}

KERNEL void random_call(void)
{
    long x = 0;
    for (long i = 0; i < SMALL; i++) {
        x = actions[coins[i] & 3](x); /* stalls: random_call */
    }
    sink = x;
}

KERNEL void math_call(void)
{
    for (long i = 0; i < 1024; i++) {
        double angle = values[i];
        double sine = sin(angle); /* stalls: math_call */
        results[i] = sine;
    }
}

static uint32_t draw(uint32_t below)
{
    seed = next_random(seed);
    return (uint32_t)((uint64_t)seed * below >> 32);
}

static void prepare(void)
{
    table = malloc(LARGE * sizeof *table);
    places = malloc(NODES * sizeof *places);
    matrix = malloc(sizeof *matrix * 4096 * ROW);
    cursor = malloc(NODES * sizeof *cursor);
    if (!table || !places || !matrix || !cursor)
        exit(1);

    for (long i = 0; i < LARGE; i++)
        table[i] = draw(UINT32_MAX);
    for (long i = 0; i < 4096L * ROW; i++)
        matrix[i] = 1;
    for (long i = 0; i < 1024; i++)
        values[i] = 3 + (double)(i % 7);
    for (long i = 0; i < SMALL; i++)
        coins[i] = draw(256);
    for (long i = 0; i < 4; i++)
        actions[i] = i % 2 ? plus_one : plus_two;

    /* Sattolo's shuffle makes one ring of all nodes. */
    for (uint32_t i = 0; i < NODES; i++) {
        places[i] = draw(LARGE);
        cursor[i] = (node){.next = &cursor[i], .key = i};
    }
    for (uint32_t i = NODES - 1; i > 0; i--) {
        node *other = &cursor[draw(i)], *next = other->next;
        other->next = cursor[i].next;
        cursor[i].next = next;
    }
}

int main(int argc, char **argv)
{
    static void (*const kernels[])(void) = {
        chase,         list_search,      index_chase,      gather,         histogram,
        column_sum,    column_scale,     integer_division, float_division, square_root,
        sum_chain,     polynomial_chain, hash_chain,       atomic_add,     atomic_swap,
        random_branch, random_choice,    random_switch,    random_call,    math_call,
    };
    enum { CALLS_A_LOOK = 8 };
    if (argc != 2) {
        fputs("usage: stalls MILLISECONDS\n", stderr);
        return 2;
    }

    prepare();
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
        clock_t end = clock() + strtol(argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000);
        while (clock() < end)
            for (int call = 0; call < CALLS_A_LOOK; call++)
                kernels[i]();
    }
    return 0;
}
