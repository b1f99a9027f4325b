/* Does nothing but begin and end a region. */
#include "../../../probes/lastprof.h"

int main(void)
{
    for (int i = 0; i < 2000000; i++) {
        lastprof_region_begin("empty");
        lastprof_region_end("empty");
    }
    return 0;
}
