/* faulting_threads N [instructions]: thread k of 0 (main), 1, 2 and 3 takes (k + 1) x N page
 * faults, or retires that many instructions. They yield often, so the kernel switches among them.
 */
#include "work.h"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

enum { THREADS = 4, TURNS = 50 };

static long unit;
static int retiring;

static void *work(void *index)
{
    long amount = ((long)index + 1) * unit / TURNS;
    volatile char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int turn = 0; turn < TURNS; turn++) {
        if (retiring)
            RETIRE(amount);
        for (long i = 0; !retiring && i < amount; i++) {
            *page = 1;
            madvise((void *)page, 1, MADV_DONTNEED);
        }
        sched_yield();
    }
    return NULL;
}

int main(int argc, char **argv)
{
    unit = argument(argc, argv, 1);
    retiring = argc > 2;
    pthread_t threads[THREADS];
    for (long i = 1; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, work, (void *)i) != 0)
            return 1;
    work(0);
    for (long i = 1; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
