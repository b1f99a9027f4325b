/* faults N: takes exactly 3 x N page faults in `many`, then N in `few`. */
#include "work.h"

#include <sys/mman.h>
#include <unistd.h>

/* Too few to become a huge page. */
enum { PAGES = 64 };

static long page_bytes;
static char *pages;

/* A page that is not present, as long as every one returned is written to. */
APART volatile char *fresh_page(void)
{
    static long count;
    if (count % PAGES == 0)
        madvise(pages, PAGES * page_bytes, MADV_DONTNEED);
    return pages + count++ % PAGES * page_bytes;
}

APART void many(long n)
{
    for (long i = 0; i < 3 * n; i++)
        *fresh_page() = 1; /* line: many */
}

APART void few(long n)
{
    for (long i = 0; i < n; i++)
        *fresh_page() = 2; /* line: few */
}

int main(int argc, char **argv)
{
    long n = argument(argc, argv, 1);
    page_bytes = sysconf(_SC_PAGESIZE);
    pages =
        mmap(NULL, PAGES * page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return 1;
    many(n);
    few(n);
    return 0;
}
