/* matrix N [fork|thread|exec]: sums an N x N matrix by rows and by columns; then also by rows in a
 * child process or a thread, or it becomes `true`. */
#include "work.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static long n;
static volatile double *cells;

APART double by_rows(void)
{
    double sum = 0;
    for (long i = 0; i < n; i++)
        for (long j = 0; j < n; j++)
            sum += cells[i * n + j]; /* line: rows */
    return sum;
}

APART double by_columns(void)
{
    double sum = 0;
    for (long j = 0; j < n; j++)
        for (long i = 0; i < n; i++)
            sum += cells[i * n + j]; /* line: columns */
    return sum;
}

static void *in_thread(void *unused)
{
    return by_rows() > 0 ? unused : NULL;
}

int main(int argc, char **argv)
{
    n = argument(argc, argv, 1);
    if (!(cells = calloc(n * n, sizeof *cells)))
        return 1;
    printf("%g\n", by_rows() + by_columns());
    fflush(stdout);
    if (argc > 2 && strcmp(argv[2], "exec") == 0)
        return execlp("true", "true", NULL);
    pthread_t thread;
    if (argc > 2 && strcmp(argv[2], "thread") == 0)
        return pthread_create(&thread, NULL, in_thread, NULL) || pthread_join(thread, NULL);
    if (argc > 2 && fork() == 0)
        return (int)by_rows();
    wait(NULL);
    return 0;
}
