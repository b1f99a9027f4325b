/* The input is the process's /proc/PID/maps, a NUL, and what the program has written into its
 * ledger: each time a byte that chooses the part, one for the word in it, and that word. */
#include "sampling/probes/accounts.h"
#include "sampling/process/mappings.h"
#include "tests/fuzz/support.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NO_PROCESS = G_MAXINT, WRITE_BYTES = 10, PART_BYTES = 256 * sizeof(uint64_t) };

static void scribble(lp_ledger *ledger, const uint8_t *data, size_t size)
{
    char *const parts[] = {(char *)ledger,          (char *)ledger->accounts,
                           (char *)ledger->words,   (char *)ledger->changes - PART_BYTES,
                           (char *)ledger->changes, (char *)ledger->passages};

    for (size_t at = 0; at + WRITE_BYTES <= size; at += WRITE_BYTES)
        memcpy(parts[data[at] % G_N_ELEMENTS(parts)] + sizeof(uint64_t) * data[at + 1],
               data + at + 2, sizeof(uint64_t));

    /* To read all accounts takes a hundred times as long, so only some inputs may ask for it. */
    if (size % 256 != 0)
        ledger->account_count %= 64;
}

/* Its files are looked for in the current folder, which has "app". */
static void map_code(const lp_places *places, const char *maps)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *root = g_strconcat(here, "/", NULL);
    g_auto(GStrv) pieces = g_strsplit(maps, "/", -1);
    g_autofree char *confined = g_strjoinv(root, pieces);

    lp_fuzz_write_binary("app");
    lp_take_mappings(lp_tasks_thread(places->tasks, NO_PROCESS, NO_PROCESS), NO_PROCESS, confined,
                     places->modules, TRUE);
}

static void read_ledger(const lp_places *places, lp_ledger *ledger)
{
    lp_probe_set events = {.places = *places,
                           .probes = LP_PRELOADED_PROBES | LP_PROBE_MPI | LP_PROBE_STACKS};
    lp_probe_events_start(&events, 0);
    lp_accounts *accounts = lp_accounts_new(&events, ledger, NO_PROCESS);

    for (uint64_t time_ns = 1000; time_ns <= 2000; time_ns += 1000) {
        lp_accounts_name_block(accounts, time_ns, 0x5000, &(lp_sample){0});
        lp_accounts_resolve(accounts, time_ns);
        lp_accounts_write(accounts, time_ns);
        lp_accounts_write_heap(accounts, time_ns);
        lp_accounts_end_thread(accounts, 9, time_ns);
    }
    lp_probe_events_put_totals(&events);
    lp_accounts_free(accounts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lp_fuzz_start_afresh();
    g_autofree char *maps = g_strndup((const char *)data, size);
    if (strstr(maps, ".."))
        return 0;

    lp_ledger *ledger =
        mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    g_assert_true(ledger != MAP_FAILED);
    size_t skipped = MIN(strlen(maps) + 1, size);
    scribble(ledger, data + skipped, size - skipped);

    lp_writer *writer = lp_writer_open(open("out", O_RDWR | O_CREAT | O_CLOEXEC, 0600), 1 << 20);
    lp_places places = {.writer = writer,
                        .modules = lp_modules_new(writer, NULL),
                        .tasks = lp_tasks_new(writer),
                        .jit = lp_jit_new(writer)};
    places.stacks = lp_stacks_new(writer, places.modules, places.jit);

    map_code(&places, maps);
    read_ledger(&places, ledger);
    lp_writer_finish(writer, 3000, NULL);

    lp_stacks_free(places.stacks);
    lp_jit_free(places.jit);
    lp_tasks_free(places.tasks);
    lp_modules_free(places.modules);
    lp_writer_close(writer);
    munmap(ledger, sizeof *ledger);
    return 0;
}
