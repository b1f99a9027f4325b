#include "symbols/decode/decoder.h"
#include "symbols/elf/elf_file.h"
#include "tests/analysis/recordings.h"

enum { SAMPLES = 101, WEIGHT = 1009, FIRST_LINE = __LINE__ + 5 };

/* One basic block. */
static void straight(void)
{
    __asm__ volatile("nop");
    __asm__ volatile("nop\n nop\n nop");
}

static void record_at_entry(const char *name)
{
    uint64_t offset = (uintptr_t)straight;
    dl_iterate_phdr(to_file_offset, &offset);
    g_autoptr(lp_writer) writer = start_recording(name, "node1");
    for (unsigned i = 0; i < SAMPLES * EVENTS; i++)
        lp_writer_sample(writer, &(lp_sample){.event = i % EVENTS,
                                              .module = OWN_MODULE,
                                              .offset = offset,
                                              .weight = WEIGHT});
    end_part(writer, SECOND);
}

static double total(const lp_table *table, const char *column)
{
    double sum = 0;
    for (unsigned row = 0; row < table->rows->len; row++)
        sum += number_at(table, row, column);
    return sum;
}

static void instructions_are_spread_and_cycles_stay(void)
{
    record_at_entry("pooled/0.lprec");
    g_autoptr(lp_table) addresses = ask("pooled", (lp_query){.by = "address"}, NULL);
    g_autoptr(lp_table) lines = ask("pooled", (lp_query){.by = "line"}, NULL);
    REQUIRE(addresses && lines && addresses->rows->len >= 5);
    double each = (double)SAMPLES * WEIGHT / addresses->rows->len, on_second_line = 0;
    for (unsigned row = 0; row < addresses->rows->len; row++)
        CHECK_NEAR(number_at(addresses, row, "instructions"), each, 1);
    CHECK_EQUAL(number_at(addresses, 0, "cycles"), SAMPLES * WEIGHT);
    for (unsigned row = 0; row < lines->rows->len; row++)
        if (number_at(lines, row, "line") == FIRST_LINE + 1)
            on_second_line = number_at(lines, row, "instructions");
    CHECK_NEAR(on_second_line, 3 * each, 3);
    CHECK_EQUAL(total(lines, "instructions"), SAMPLES * WEIGHT);
    CHECK_EQUAL(total(lines, "instructions_samples"), SAMPLES);
}

static gboolean decodes_itself(void)
{
    g_autoptr(Elf) elf = lp_elf_open("/proc/self/exe", NULL);

    return lp_decoder_for(lp_elf_machine(elf), NULL)->outline_of_bytes != NULL;
}

static void only_loops_fail_without_objdump(void)
{
    record_at_entry("bare/0.lprec");
    g_autofree char *path = g_strdup(g_getenv("PATH"));
    g_autoptr(GError) error = NULL;
    g_setenv("PATH", "/none", TRUE);
    g_autoptr(lp_table) loops = ask("bare", (lp_query){.by = "loop"}, &error);
    g_autoptr(lp_table) lines = ask("bare", (lp_query){.by = "line"}, NULL);
    g_setenv("PATH", path, TRUE);
    if (decodes_itself()) {
        CHECK(loops, "%s", MESSAGE(error));
        CHECK(lines && lines->rows->len > 1, "the instructions are not pooled");
        return;
    }

    REQUIRE(!loops && error && lines && lines->rows->len == 1);
    CHECK_CONTAINS(error->message, "objdump is not on PATH; install GNU binutils");
    CHECK_EQUAL(number_at(lines, 0, "instructions"), SAMPLES * WEIGHT);
    CHECK_CONTAINS(lp_notes_at(lines->notes, lp_notes_count(lines->notes) - 1)->sentence,
                   "not pooled");
}

TEST_MAIN(TEST(instructions_are_spread_and_cycles_stay), TEST(only_loops_fail_without_objdump))
