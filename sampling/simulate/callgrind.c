#include "sampling/simulate/callgrind.h"

#include <stdlib.h>

const lp_simulated_event lp_simulated_events[LP_SIMULATED_EVENTS] = {
    {"instructions_sim", "instructions", " Ir ", FALSE},
    {"l1d_misses_sim", "l1d-misses", " D1mr D1mw ", TRUE},
    {"llc_misses_sim", "cache-misses", " DLmr DLmw ", TRUE},
    {"branch_misses_sim", "branch-misses", " Bcm Bim ", FALSE},
    {"accesses_sim", "l1d-loads", " Dr Dw ", FALSE},
    {"branches_sim", "branches", " Bc Bi ", FALSE},
};

enum { MOST_COSTS = 32 };

typedef struct {
    int events[MOST_COSTS]; /* what each number of a line adds to; or -1 */
    unsigned count;
} columns;

static columns read_columns(char *names)
{
    columns c = {.count = 0};
    for (char *rest, *name = strtok_r(names, " ", &rest); name && c.count < MOST_COSTS;
         name = strtok_r(NULL, " ", &rest)) {
        g_autofree char *spaced = g_strconcat(" ", name, " ", NULL);
        int event = LP_SIMULATED_EVENTS - 1;
        while (event >= 0 && !strstr(lp_simulated_events[event].terms, spaced))
            event--;
        c.events[c.count++] = event;
    }
    return c;
}

/* Zeros at the end of a line are left out. */
static void add_costs(const columns *c, char *numbers, uint64_t costs[LP_SIMULATED_EVENTS])
{
    for (unsigned i = 0; i < c->count && *numbers; i++) {
        uint64_t cost = strtoull(numbers, &numbers, 10);
        if (c->events[i] >= 0)
            costs[c->events[i]] += cost;
    }
}

gboolean lp_callgrind_read(FILE *file, lp_cost_taker *take, void *data)
{
    columns c = {.count = 0};
    uint64_t sums[LP_SIMULATED_EVENTS] = {0}, totals[LP_SIMULATED_EVENTS] = {0};
    g_autofree char *line = NULL, *object = g_strdup("???");
    gboolean is_whole = FALSE, is_of_callee = FALSE;
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        if (g_ascii_isdigit(*line) && !is_of_callee) {
            char *numbers;
            uint64_t address = strtoull(line, &numbers, 0), costs[LP_SIMULATED_EVENTS] = {0};
            add_costs(&c, numbers, costs);
            for (unsigned i = 0; i < LP_SIMULATED_EVENTS; i++)
                sums[i] += costs[i];
            take(object, address, costs, data);
        } else if (g_str_has_prefix(line, "ob=")) {
            g_free(object);
            object = g_strdup(line + strlen("ob="));
        } else if (g_str_has_prefix(line, "events:")) {
            c = read_columns(line + strlen("events:"));
        } else if (g_str_has_prefix(line, "totals:")) {
            add_costs(&c, line + strlen("totals:"), totals);
            is_whole = TRUE;
        }
        is_of_callee = g_str_has_prefix(line, "calls=");
    }
    return is_whole && memcmp(sums, totals, sizeof sums) == 0;
}
