/* region_cost regions|papi N: prints the nanoseconds of a region's begin and end, or of two reads
 * of the PAPI events that follow. It is the fastest of N rounds, which leaves out the machine's
 * load. */
#include "work.h"

#include <dlfcn.h>
#include <lastprof.h>
#include <papi.h>
#include <stdio.h>
#include <string.h>

#define FUNCTION(name) ((__typeof__(name) *)dlsym(papi, #name))

int main(int argc, char **argv)
{
    enum { PAIRS = 2000 };
    long rounds = argument(argc, argv, 2);
    __typeof__(PAPI_read) *read_set = NULL;
    int set = PAPI_NULL;
    if (strcmp(argv[1], "papi") == 0) {
        void *papi = dlopen(PAPI_PATH, RTLD_NOW);
        FUNCTION(PAPI_library_init)(PAPI_VER_CURRENT);
        int failed = FUNCTION(PAPI_create_eventset)(&set);
        for (int i = 3; i < argc; i++)
            failed |= FUNCTION(PAPI_add_named_event)(set, argv[i]);
        if (failed || FUNCTION(PAPI_start)(set))
            return 1;
        read_set = FUNCTION(PAPI_read);
    }
    int64_t best_ns = INT64_MAX;
    for (long round = 0; round < rounds; round++) {
        long long values[64];
        int64_t start_ns = thread_ns();
        for (int i = 0; i < PAIRS; i++)
            if (read_set) {
                read_set(set, values);
                read_set(set, values);
            } else {
                lastprof_region_begin("solver step");
                lastprof_region_end("solver step");
            }
        int64_t round_ns = thread_ns() - start_ns;
        best_ns = round_ns < best_ns ? round_ns : best_ns;
    }
    printf("%.1f\n", (double)best_ns / PAIRS);
    return 0;
}
