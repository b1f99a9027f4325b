/* sweeps MODE ROWS COLUMNS TIMES: loops whose counts only the run decides.
 *   rows     adds up a matrix along its rows, so many times
 *   columns  along its columns
 *   long     one loop of ROWS x COLUMNS iterations, so many times; on two threads
 * It keeps a secret and the matrix's address in registers, and prints both in hex. */
#include "work.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static volatile uint64_t secret = 0x5ec2e7c0de1234;
static long rows, columns, times;

/* Slow enough that the loop is where the samples fall, and never vectorised. */
#define MIX(sum, value, key)                                                                       \
    do {                                                                                           \
        (sum) = (sum)*3 + (value);                                                                 \
        __asm__ volatile("" : "+r"(sum), "+r"(key));                                               \
    } while (0)

APART uint64_t by_rows(const uint64_t *matrix, long height, long width, uint64_t key)
{
    uint64_t sum = 0;
    for (long i = 0; i < height; i++)
        for (long j = 0; j < width; j++)
            MIX(sum, matrix[i * width + j], key);
    return sum;
}

APART uint64_t by_columns(const uint64_t *matrix, long height, long width, uint64_t key)
{
    uint64_t sum = 0;
    for (long j = 0; j < width; j++)
        for (long i = 0; i < height; i++)
            MIX(sum, matrix[i * width + j], key);
    return sum;
}

APART uint64_t count_up(long count, uint64_t key)
{
    uint64_t sum = 0;
    for (long i = 0; i < count; i++)
        MIX(sum, i, key);
    return sum;
}

static void *count_often(void *result)
{
    for (long i = 0; i < times; i++)
        *(uint64_t *)result += count_up(rows * columns, secret);
    return NULL;
}

int main(int argc, char **argv)
{
    rows = argument(argc, argv, 2);
    columns = argument(argc, argv, 3);
    times = argument(argc, argv, 4);
    uint64_t sums[2] = {0};

    if (strcmp(argv[1], "long") == 0) {
        pthread_t other;
        pthread_create(&other, NULL, count_often, &sums[1]);
        count_often(&sums[0]);
        return pthread_join(other, NULL);
    }

    uint64_t *matrix = calloc(rows * columns, sizeof *matrix);
    for (long i = 0; i < rows * columns; i++)
        matrix[i] = secret;
    for (long i = 0; i < times; i++)
        sums[0] += (strcmp(argv[1], "rows") ? by_columns : by_rows)(matrix, rows, columns, secret);

    printf("%" PRIx64 " %" PRIxPTR " %" PRIx64 "\n", secret, (uintptr_t)matrix, sums[0]);
    free(matrix);
    return 0;
}
