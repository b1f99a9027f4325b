/* Prints what this user can count here: "hardware", "software", or why neither. */
#include "counter.h"
#include "work.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

int main(void)
{
    if (counter_open(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK) < 0) {
        printf("perf_event_open: %s\n", strerror(errno));
        return 0;
    }
    int instructions = counter_open(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
    RETIRE(1000000);
    puts(counter_read(instructions) ? "hardware" : "software");
    return 0;
}
