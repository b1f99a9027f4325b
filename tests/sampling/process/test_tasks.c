#include "sampling/process/tasks.h"
#include "tests/unit.h"

enum { ADDRESSES = 64 };

/* Against an array that holds, for each address, the offset last mapped there, or 0. */
static void the_latest_mapping_of_an_address_wins(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    lp_tasks *tasks = lp_tasks_new(NULL);
    for (uint32_t pid = 1; pid <= 200; pid++) {
        lp_thread *thread = lp_tasks_thread(tasks, pid, pid);
        uint64_t offsets[ADDRESSES] = {0};
        for (uint64_t round = 1; round <= 30; round++) {
            lp_mapping made = {.start = g_rand_int_range(random, 0, ADDRESSES),
                               .offset = round * 1000};
            made.end = made.start + g_rand_int_range(random, 1, 24);
            lp_thread_map(thread, &made);
            unsigned wrong = 0;
            for (uint64_t at = 0; at < ADDRESSES; at++) {
                if (at >= made.start && at < made.end)
                    offsets[at] = made.offset + at - made.start;
                const lp_mapping *found = lp_thread_mapping(thread, at);
                wrong += (found ? found->offset + at - found->start : 0) != offsets[at];
            }
            CHECK(!wrong, "process %u has %u wrong addresses", pid, wrong);
        }
    }
    lp_tasks_free(tasks);
}

TEST_MAIN(TEST(the_latest_mapping_of_an_address_wins))
