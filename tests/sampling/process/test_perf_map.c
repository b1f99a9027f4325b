#include "sampling/process/perf_map.h"
#include "tests/unit.h"

static unsigned take(lp_perf_map *map, const char *text)
{
    return lp_perf_map_read(map, text, strlen(text));
}

static const char *name_at(const lp_perf_map *map, uint64_t address)
{
    const lp_jit_code *code = lp_perf_map_find(map, address);
    return code ? code->name : "(none)";
}

static void a_name_covers_its_bytes_and_no_others(void)
{
    g_autoptr(lp_perf_map) map = lp_perf_map_new();
    CHECK_EQUAL(take(map, "0x100 0x10 a name, with \"words\"\r\n\n11A\t6\tnext\n200 0 empty\n"), 0);
    CHECK_TEXT(name_at(map, 0xff), "(none)");
    CHECK_TEXT(name_at(map, 0x100), "a name, with \"words\"");
    CHECK_TEXT(name_at(map, 0x10f), "a name, with \"words\"");
    CHECK_TEXT(name_at(map, 0x110), "(none)");
    CHECK_TEXT(name_at(map, 0x11f), "next");
    CHECK_TEXT(name_at(map, 0x200), "(none)");
    CHECK_TEXT(name_at(map, UINT64_MAX), "(none)");
}

static void new_code_replaces_all_that_it_overlaps(void)
{
    g_autoptr(lp_perf_map) map = lp_perf_map_new();
    take(map, "100 10 a\n110 10 b\n120 10 c\n130 10 d\n118 10 new\n");
    CHECK_TEXT(name_at(map, 0x10f), "a");
    CHECK_TEXT(name_at(map, 0x110), "(none)");
    CHECK_TEXT(name_at(map, 0x120), "new");
    CHECK_TEXT(name_at(map, 0x12f), "(none)");
    CHECK_TEXT(name_at(map, 0x130), "d");
}

static void malformed_lines_are_counted_and_change_nothing(void)
{
    g_autofree char *letters = g_strnfill(LP_MAX_PERF_MAP_LINE, 'x');
    g_autofree char *too_long = g_strconcat("100 10 ", letters, "\n", NULL);
    const char *const lines[] = {
        "nonsense\n",
        "100\n",
        "100 10\n",
        "100 10 \n",
        "100 zz a\n",
        "-100 10 a\n",
        "100 -10 a\n",
        "100 10x a\n",
        "100,10 a b\n",
        "100 ffffffffffffffff wraps\n",
        "10000000000000100 10 large\n",
        too_long,
    };
    g_autoptr(lp_perf_map) map = lp_perf_map_new();
    take(map, "100 10 good\n");
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        CHECK(take(map, lines[i]) == 1, "%.40s is not malformed", lines[i]);
        CHECK_TEXT(name_at(map, 0x100), "good");
    }
    CHECK_EQUAL(take(map, "100 10 after\n"), 0);
    CHECK_TEXT(name_at(map, 0x100), "after");
}

static void a_read_may_end_at_any_byte(void)
{
    static const char text[] = "100 10 first\nbad\n200 10 second\n300 10 unfinished";
    for (size_t cut = 0; cut < sizeof text; cut++) {
        g_autoptr(lp_perf_map) map = lp_perf_map_new();
        unsigned malformed = lp_perf_map_read(map, text, cut);
        CHECK_EQUAL(malformed + take(map, text + cut), 1);
        CHECK_TEXT(name_at(map, 0x100), "first");
        CHECK_TEXT(name_at(map, 0x200), "second");
        CHECK_TEXT(name_at(map, 0x300), "(none)");
    }
}

TEST_MAIN(TEST(a_name_covers_its_bytes_and_no_others), TEST(new_code_replaces_all_that_it_overlaps),
          TEST(malformed_lines_are_counted_and_change_nothing), TEST(a_read_may_end_at_any_byte))
