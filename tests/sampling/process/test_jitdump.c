#include "sampling/process/jitdump.h"
#include "tests/unit.h"

enum { NOW_NS = 1000 };

static void put(GByteArray *file, uint64_t number, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        g_byte_array_append(file, &(uint8_t){number >> 8 * i}, 1);
}

static void put_text(GByteArray *file, const char *text)
{
    g_byte_array_append(file, (const uint8_t *)text, strlen(text) + 1);
}

static void put_record(GByteArray *file, unsigned kind, size_t body_bytes, uint64_t time_ns)
{
    put(file, kind, 4);
    put(file, 16 + body_bytes, 4);
    put(file, time_ns, 8);
}

static void put_words(GByteArray *file, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put(file, words[i], 8);
}

static GByteArray *new_file(uint64_t flags)
{
    GByteArray *file = g_byte_array_new();
    put_words(file, (uint64_t[]){0x14a695444, 40, 0, 0, flags}, 5);
    return file;
}

/* Its size is 0x100, and its index is its address. */
static void put_load(GByteArray *file, uint64_t time_ns, uint64_t start, const char *name)
{
    put_record(file, 0, 40 + strlen(name) + 1, time_ns);
    put_words(file, (uint64_t[]){0, 0, start, 0x100, start}, 5);
    put_text(file, name);
}

/* Lines 10 and 20 of a.jl begin at these offsets. */
static void put_lines(GByteArray *file, uint64_t start, uint64_t first, uint64_t second)
{
    put_record(file, 2, 48 + sizeof "a.jl" + sizeof "\xff", 0);
    put_words(file, (uint64_t[]){start, 2, start + first, 10}, 4);
    put_text(file, "a.jl");
    put_words(file, (uint64_t[]){start + second, 20}, 2);
    put_text(file, "\xff");
}

static lp_jitdump *read_whole(const GByteArray *file)
{
    lp_jitdump *dump = lp_jitdump_new();
    CHECK(lp_jitdump_read(dump, file->data, file->len, NOW_NS), "the file is damaged");
    return dump;
}

static const char *name_at(lp_jitdump *dump, uint64_t address, uint64_t time_ns)
{
    const lp_jit_code *code = lp_jitdump_find(dump, address, time_ns);
    return code ? code->name : "(none)";
}

static void code_is_replaced_and_moved_when_its_time_comes(void)
{
    g_autoptr(GByteArray) file = new_file(0);
    put_load(file, 100, 0x1000, "first");
    put_load(file, 200, 0x1080, "second");
    put_record(file, 99, 0, 250);
    put_record(file, 1, 48, 300);
    put_words(file, (uint64_t[]){0, 0x2000, 0x1080, 0x2000, 0x100, 0x1080}, 6);
    put_load(file, 400, 0x2000, "third");

    g_autoptr(lp_jitdump) dump = read_whole(file);
    CHECK_TEXT(name_at(dump, 0xfff, 50), "(none)");
    CHECK_TEXT(name_at(dump, 0x1000, 50), "first");
    CHECK_TEXT(name_at(dump, 0x10ff, 199), "first");
    CHECK_TEXT(name_at(dump, 0x10ff, 200), "second");
    CHECK_TEXT(name_at(dump, 0x1000, 200), "(none)");
    CHECK_TEXT(name_at(dump, 0x2000, 399), "second");
    CHECK_TEXT(name_at(dump, 0x2000, 400), "third");
    CHECK_TEXT(name_at(dump, 0x2100, 400), "(none)");
}

static void times_of_another_clock_hold_nothing_back(void)
{
    for (uint64_t flags = 0; flags <= 1; flags++) {
        g_autoptr(GByteArray) file = new_file(flags);
        put_load(file, 0, 0x1000, "first");
        put_load(file, flags ? NOW_NS : NOW_NS + 1, 0x1000, "second");
        g_autoptr(lp_jitdump) dump = read_whole(file);
        CHECK_TEXT(name_at(dump, 0x1000, 1), "second");
    }
}

static void lines_are_placed_with_and_without_the_shift(void)
{
    static const struct {
        uint64_t first, second, offset;
        unsigned line;
    } cases[] = {
        {0, 0x50, 0x4f, 10},   {0, 0x50, 0x50, 20},    {8, 0x50, 7, 0},
        {0x40, 0x50, 0xf, 10}, {0x40, 0x50, 0x10, 20}, {0x48, 0x120, 0xe0, 20},
        {0x48, 0x50, 0x60, 0}, /* either way could be meant */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GByteArray) file = new_file(0);
        put_lines(file, 0x1000, cases[i].first, cases[i].second);
        put_load(file, 0, 0x1000, "function");

        g_autoptr(lp_jitdump) dump = read_whole(file);
        uint64_t address = 0x1000 + cases[i].offset;
        const lp_jit_line *found = lp_jit_line_at(lp_jitdump_find(dump, address, 0), address);
        CHECK_EQUAL(found ? found->line : 0, cases[i].line);
        if (found)
            CHECK_TEXT(found->file, "a.jl");
    }
}

static void damage_keeps_what_came_before_it_at_any_cut(void)
{
    g_autoptr(GByteArray) file = new_file(0);
    put_load(file, 0, 0x1000, "before");
    put_words(file, (uint64_t[]){0, 0}, 2);
    put_load(file, 0, 0x2000, "after");

    for (size_t cut = 0; cut < file->len; cut++) {
        g_autoptr(lp_jitdump) dump = lp_jitdump_new();
        lp_jitdump_read(dump, file->data, cut, NOW_NS);
        CHECK(!lp_jitdump_read(dump, file->data + cut, file->len - cut, NOW_NS), "no damage");
        CHECK_TEXT(name_at(dump, 0x1000, 0), "before");
        CHECK_TEXT(name_at(dump, 0x2000, 0), "(none)");
    }
}

TEST_MAIN(TEST(code_is_replaced_and_moved_when_its_time_comes),
          TEST(times_of_another_clock_hold_nothing_back),
          TEST(lines_are_placed_with_and_without_the_shift),
          TEST(damage_keeps_what_came_before_it_at_any_cut))
