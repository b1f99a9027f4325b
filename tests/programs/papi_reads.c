/* papi_reads MILLIONS: retires that many million instructions, and prints PAPI_TOT_INS for them
 * as PAPI itself reads it. */
#include "work.h"

#include <papi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    uint64_t instructions = argument(argc, argv, 1) * 1000000;
    int set = PAPI_NULL;
    long long count = 0;
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
        PAPI_create_eventset(&set) != PAPI_OK || PAPI_add_event(set, PAPI_TOT_INS) != PAPI_OK ||
        PAPI_start(set) != PAPI_OK)
        return 1;
    RETIRE(instructions);
    if (PAPI_stop(set, &count) != PAPI_OK)
        return 1;
    printf("%lld\n", count);
    return 0;
}
