#include "recording/codec.h"
#include "tests/recording/parts.h"

#define BYTES(literal) ((lp_cursor){.at = (const uint8_t *)(literal), .left = sizeof(literal) - 1})

/* Of every length, and as often negative as small. */
static uint64_t any_number(GRand *random)
{
    uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    bits >>= g_rand_int_range(random, 0, 64);
    return g_rand_boolean(random) ? bits : ~bits;
}

static lp_cursor bytes_of(const GByteArray *array)
{
    return (lp_cursor){.at = array->data, .left = array->len};
}

static void check_round_trip(lp_record_kind kind, GRand *random)
{
    g_autofree char *long_text = g_strnfill(300, 'x');
    const char *texts[] = {NULL, "", "solve(int, \"a\")\r\n", "caf\xe9", long_text};
    const lp_record_layout *layout = lp_record_layout_of(kind);
    REQUIRE(layout);
    lp_field put[LP_RECORD_MAX_FIELDS] = {0}, got[LP_RECORD_MAX_FIELDS];
    for (size_t i = 0; layout->fields[i]; i++)
        if (layout->fields[i] == 'n')
            put[i].number = (int64_t)any_number(random);
        else
            put[i].text = texts[g_rand_int_range(random, 0, G_N_ELEMENTS(texts))];
    g_autoptr(GByteArray) out = g_byte_array_new();
    lp_encode_record(out, kind, put);

    lp_cursor chunk = bytes_of(out), body;
    uint64_t read_kind;
    REQUIRE(lp_decode_next(&chunk, &read_kind, &body) && chunk.left == 0);
    REQUIRE(read_kind == kind && lp_decode_record(body, layout, got));
    for (size_t i = 0; layout->fields[i]; i++)
        CHECK(layout->fields[i] == 'n' ? got[i].number == put[i].number
                                       : g_strcmp0(got[i].text, put[i].text) == 0,
              "kind %u, field %zu", kind, i);
}

static void every_kind_of_record_comes_back(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (lp_record_kind kind = LP_CHUNK; kind < LP_RECORD_KINDS; kind++)
        for (unsigned i = 0; i < 200 && kind != LP_SAMPLES; i++)
            check_round_trip(kind, random);
}

static void samples_come_back(void)
{
    enum { COLUMNS = sizeof(lp_sample) / sizeof(uint64_t) };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (unsigned round = 0; round < 200; round++) {
        size_t count = round < 2 ? LP_BLOCK_MAX_SAMPLES + round : round;
        unsigned used_columns = g_rand_int(random);
        g_autofree uint64_t *cells = g_new(uint64_t, count * COLUMNS);
        for (size_t i = 0; i < count * COLUMNS; i++)
            cells[i] = used_columns >> i % COLUMNS & 1 ? any_number(random) : 0;
        g_autoptr(GByteArray) out = g_byte_array_new();
        lp_encode_samples(out, (const lp_sample *)cells, count);

        g_autoptr(GArray) all = new_samples();
        g_autoptr(GArray) block = new_samples();
        lp_cursor chunk = bytes_of(out), body;
        for (uint64_t kind; lp_decode_next(&chunk, &kind, &body);) {
            REQUIRE(kind == LP_SAMPLES && lp_decode_samples(body, block));
            g_array_append_vals(all, block->data, block->len);
        }
        CHECK(all->len == count && memcmp(all->data, cells, count * sizeof(lp_sample)) == 0,
              "round %u", round);
    }
}

static void records_may_have_more_or_fewer_fields(void)
{
    const struct {
        lp_cursor body;
        gboolean valid;
        int64_t id;
        const char *text;
    } notes[] = {
        {BYTES("\x0e\x03hi\0"), TRUE, 7, "hi"},  {BYTES("\x0e\x03hi\0\x2a\x02x\0"), TRUE, 7, "hi"},
        {BYTES("\xd7\x04"), TRUE, -300, NULL},   {BYTES(""), TRUE, 0, NULL},
        {BYTES("\x80"), FALSE, 0, NULL},         {BYTES("\x0e\x02hi"), FALSE, 0, NULL},
        {BYTES("\x0e\x04hi\0"), FALSE, 0, NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(notes); i++) {
        lp_field got[LP_RECORD_MAX_FIELDS] = {{.number = 99}, {.text = "stale"}};
        gboolean valid = lp_decode_record(notes[i].body, lp_record_layout_of(LP_NOTE), got);
        CHECK(valid == notes[i].valid, "row %zu", i);
        if (valid) {
            CHECK_EQUAL(got[0].number, notes[i].id);
            CHECK_TEXT(got[1].text, notes[i].text);
        }
    }
}

static void unknown_columns_are_skipped(void)
{
    g_autoptr(GArray) samples = new_samples();
    /* Two samples: offsets 5 and 6, a column 99 that is no list of numbers, weights 10 and 9. */
    REQUIRE(lp_decode_samples(BYTES("\x02"
                                    "\x06\x02\x05\x06"
                                    "\x63\x03\xff\xff\xff"
                                    "\x07\x02\x14\x01"),
                              samples));
    const lp_sample wanted[] = {{.offset = 5, .weight = 10}, {.offset = 6, .weight = 9}};
    CHECK(samples->len == 2 && memcmp(samples->data, wanted, sizeof wanted) == 0, "other samples");
}

static void malformed_samples_are_refused(void)
{
    const lp_cursor bodies[] = {BYTES(""), BYTES("\x00"), BYTES("\x81\x80\x04"),
                                BYTES("\x02\x06\x01\x05"), BYTES("\x02\x06\x03\x05\x06")};
    g_autoptr(GArray) samples = new_samples();
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++)
        CHECK(!lp_decode_samples(bodies[i], samples), "row %zu", i);
}

TEST_MAIN(TEST(every_kind_of_record_comes_back), TEST(samples_come_back),
          TEST(records_may_have_more_or_fewer_fields), TEST(unknown_columns_are_skipped),
          TEST(malformed_samples_are_refused))
