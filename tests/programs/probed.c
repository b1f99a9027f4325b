/* Known allocations, leaks, I/O, calls and one lock wait of 300 ms, each on a marked line. It is
 * built with -finstrument-functions. With an argument it then prints a line and never ends. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static void *volatile block;
static volatile long sink;
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t locked;

APART static void allocate(void)
{
    void *large = block = malloc(8 << 20); /* line: large */
    memset(block, 1, 8 << 20);
    for (int i = 0; i < 200000; i++) {
        block = malloc(200); /* line: small */
        free(block);
    }
    free(large);
    for (int i = 0; i < 20000; i++)
        block = calloc(10, 30);     /* line: leak */
    block = malloc(100000);         /* line: first */
    block = realloc(block, 300000); /* line: grown */
    free(block);
}

APART static void transfer(void)
{
    char buffer[4096] = {0};
    int fd = open("tiny.dat", O_RDWR | O_CREAT | O_TRUNC, 0600);
    for (int i = 0; i < 20480; i++)
        sink = write(fd, buffer, 8); /* line: tiny */
    lseek(fd, 0, SEEK_SET);
    for (int i = 0; i < 40; i++)
        sink = read(fd, buffer, sizeof buffer); /* line: read */
    close(fd);
    FILE *text = fopen("a, \"b\".txt", "w");
    for (int i = 0; i < 100; i++)
        fprintf(text, "%04d\n", i); /* line: formatted */
    fclose(text);
}

APART static void callee(void)
{
    sink++;
}

APART static long recurse(int depth)
{
    return depth ? recurse(depth - 1) + sink : usleep(100000); /* line: recurse */
}

APART static void call(void)
{
    for (int i = 0; i < 3000; i++)
        callee(); /* line: often */
    for (int i = 0; i < 1000; i++)
        callee(); /* line: seldom */
    recurse(9);
}

static void *hold(void *unused)
{
    pthread_mutex_lock(&table_lock);
    pthread_barrier_wait(&locked);
    while (__atomic_load_n(&table_lock.__data.__lock, __ATOMIC_RELAXED) <
           2) /* glibc's "contended" */
        usleep(100);
    usleep(300000);
    pthread_mutex_unlock(&table_lock);
    return unused;
}

APART static void contend(void)
{
    pthread_t holder;
    pthread_barrier_init(&locked, NULL, 2);
    pthread_create(&holder, NULL, hold, NULL);
    pthread_barrier_wait(&locked);
    pthread_mutex_lock(&table_lock); /* line: waits */
    pthread_mutex_unlock(&table_lock);
    pthread_join(holder, NULL);
    for (int i = 0; i < 1000; i++) {
        pthread_mutex_lock(&table_lock); /* line: free */
        pthread_mutex_unlock(&table_lock);
    }
}

int main(int argc, char **argv __attribute__((unused)))
{
    allocate();
    transfer();
    call();
    contend();
    if (argc > 1 && write(STDOUT_FILENO, "done\n", 5) > 0)
        pause();
    return 0;
}
