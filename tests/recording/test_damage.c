#include "recording/codec.h"
#include "tests/recording/parts.h"

#include <zstd.h>

enum { CHUNKS = 6, ALL = (1 << CHUNKS) - 1, PER_CHUNK = 10 };

/* Chunk i has the samples of thread i, and ends at ends[i]. The trailer is left off. */
static GByteArray *whole_file(size_t ends[CHUNKS])
{
    const char *path = lp_test_scratch("whole");
    g_autoptr(lp_writer) writer = start_part(path, "node1", LP_DEFAULT_MAX_BYTES);
    char *bytes = NULL;
    for (unsigned i = 0; i < CHUNKS; i++) {
        lp_writer_put(writer, LP_THREAD, &(lp_thread_record){.id = i});
        for (unsigned j = 0; j < PER_CHUNK; j++)
            lp_writer_sample(writer, &(lp_sample){.thread = i, .offset = j, .weight = 1 << i});
        if (i < CHUNKS - 1)
            lp_writer_flush(writer, (i + 1) * SECOND, NULL);
        else
            end_part(writer, CHUNKS * SECOND);
        g_free(bytes);
        g_file_get_contents(path, &bytes, &ends[i], NULL);
    }
    ends[CHUNKS - 1] -= LP_FORMAT_TRAILER_BYTES;
    return g_byte_array_new_take((guint8 *)bytes, ends[CHUNKS - 1]);
}

static lp_part *open_bytes(const void *bytes, size_t size, GError **error)
{
    const char *path = lp_test_scratch("part");
    remove(path);
    write_bytes(path, bytes, size);
    return lp_part_open(path, error);
}

/* A bit for each chunk whose samples were read. */
static unsigned chunks_in(const lp_part *part)
{
    g_autoptr(GArray) samples = samples_of(part);
    for (unsigned i = 0; i < samples->len; i++)
        CHECK(lp_records_find(part->records, LP_THREAD, &SAMPLE(samples, i)->thread), "no thread");
    unsigned chunks = sum_of(samples, 0).weight / PER_CHUNK;
    CHECK_EQUAL(samples->len, __builtin_popcount(chunks) * PER_CHUNK);
    return chunks;
}

static void a_file_cut_at_any_byte_gives_its_whole_chunks(void)
{
    size_t ends[CHUNKS];
    g_autoptr(GByteArray) file = whole_file(ends);
    for (size_t size = 0, whole = 0; size <= file->len; size++) {
        whole += size == ends[whole];
        g_autoptr(GError) error = NULL;
        g_autoptr(lp_part) part = open_bytes(file->data, size, &error);
        if (whole == 0) {
            CHECK_CONTAINS(MESSAGE(error), "cut");
            continue;
        }
        REQUIRE(part);
        CHECK_EQUAL(chunks_in(part), (1 << whole) - 1);
        CHECK_EQUAL(part->damaged_bytes, size - ends[whole - 1]);
        CHECK_EQUAL(part->last_ns, whole * SECOND);
        CHECK_EQUAL(part->end != NULL, whole == CHUNKS);
    }
}

static void a_damaged_byte_costs_only_its_chunk(void)
{
    size_t ends[CHUNKS];
    g_autoptr(GByteArray) file = whole_file(ends);
    for (size_t at = LP_FORMAT_HEADER_BYTES, hit = 0; at < file->len; at++) {
        hit += at == ends[hit];
        file->data[at] ^= 0xff;
        g_autoptr(lp_part) part = open_bytes(file->data, file->len, NULL);
        file->data[at] ^= 0xff;
        REQUIRE(part);
        unsigned chunks = chunks_in(part);
        /* A few bits of a zstd frame do not affect what it unpacks to. */
        if (chunks == ALL && !part->damaged_bytes)
            continue;
        CHECK(chunks == (ALL & ~(1u << hit)), "byte %zu leaves the chunks %#x", at, chunks);
        CHECK_EQUAL(part->damaged_bytes,
                    ends[hit] - (hit ? ends[hit - 1] : LP_FORMAT_HEADER_BYTES));
        CHECK_EQUAL(part->missing_chunks, hit < CHUNKS - 1);
    }
}

static void a_chunk_that_is_gone_is_missed(void)
{
    size_t ends[CHUNKS];
    g_autoptr(GByteArray) file = whole_file(ends);
    g_byte_array_remove_range(file, ends[1], ends[2] - ends[1]);
    g_autoptr(lp_part) part = open_bytes(file->data, file->len, NULL);
    REQUIRE(part);
    CHECK_EQUAL(chunks_in(part), ALL & ~4u);
    CHECK_EQUAL(part->missing_chunks, 1);
}

static void unknown_kinds_are_skipped(void)
{
    size_t ends[CHUNKS];
    g_autoptr(GByteArray) file = whole_file(ends);
    g_autoptr(GByteArray) plain = g_byte_array_new();
    const uint8_t unknown[] = {0, 0, LP_RECORD_KINDS, 1, 0xff, 0xe8, 0x07, 3, 'n', 'e', 'w'};
    g_byte_array_append(plain, unknown, sizeof unknown);
    lp_encode_record(plain, LP_NOTE, &(lp_note_record){.text = "after them"});
    uint8_t packed[256];
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
    g_byte_array_append(file, packed,
                        ZSTD_compress2(zstd, packed, sizeof packed, plain->data, plain->len));
    ZSTD_freeCCtx(zstd);

    g_autoptr(lp_part) part = open_bytes(file->data, file->len, NULL);
    REQUIRE(part);
    const lp_note_record *note = lp_records_find(part->records, LP_NOTE, &(uint64_t){0});
    CHECK_TEXT(note ? note->text : NULL, "after them");
    CHECK_EQUAL(chunks_in(part), ALL);
    CHECK_EQUAL(part->damaged_bytes, 0);
}

static void other_headers_are_refused(void)
{
    const struct {
        size_t at;
        uint8_t byte;
        const char *message;
    } changes[] = {
        {0, 'P', "is not a lastprof recording"},
        {8, LP_FORMAT_VERSION + 1, "use a newer lastprof"},
        {9, 1, "has format version 257"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        size_t ends[CHUNKS];
        g_autoptr(GByteArray) file = whole_file(ends);
        file->data[changes[i].at] = changes[i].byte;
        g_autoptr(GError) error = NULL;
        g_autoptr(lp_part) part = open_bytes(file->data, file->len, &error);
        CHECK(!part, "row %zu opens", i);
        CHECK_CONTAINS(MESSAGE(error), changes[i].message);
    }
}

TEST_MAIN(TEST(a_file_cut_at_any_byte_gives_its_whole_chunks),
          TEST(a_damaged_byte_costs_only_its_chunk), TEST(a_chunk_that_is_gone_is_missed),
          TEST(unknown_kinds_are_skipped), TEST(other_headers_are_refused))
