/* own_papi [late]: counts 1,000 page faults with PAPI, within a region, and prints the count.
 * With `late` it loads PAPI only once the region has begun. */
#include <dlfcn.h>
#include <lastprof.h>
#include <papi.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define CALL(name, ...) ((__typeof__(name) *)dlsym(papi, #name))(__VA_ARGS__)

int main(int argc, char **argv __attribute__((unused)))
{
    enum { PAGES = 1000 };
    long page_bytes = sysconf(_SC_PAGESIZE);
    char *pages =
        mmap(NULL, PAGES * page_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    void *papi = argc > 1 ? NULL : dlopen(PAPI_PATH, RTLD_NOW);
    lastprof_region_begin("own");
    papi = papi ? papi : dlopen(PAPI_PATH, RTLD_NOW);
    int set = PAPI_NULL;
    long long count = 0;
    if (CALL(PAPI_library_init, PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
        CALL(PAPI_create_eventset, &set) || CALL(PAPI_add_named_event, set, "perf::PAGE-FAULTS") ||
        CALL(PAPI_start, set))
        return 1;
    for (long i = 0; i < PAGES; i++)
        pages[i * page_bytes] = 1;
    CALL(PAPI_stop, set, &count);
    lastprof_region_end("own");
    printf("%lld\n", count);
    return 0;
}
