/* The input is a file of kept look-ups after its checksum and its stamp. Whatever is taken from it
 * must come back the same, and nothing may be taken under another stamp or after damage. */
#include "symbols/dwarf/answers.h"
#include "tests/fuzz/support.h"

#define STAMP "a stamp"

static GByteArray *sealed(const uint8_t *data, size_t size)
{
    GByteArray *file = g_byte_array_new();
    g_byte_array_append(file, (const uint8_t *)STAMP, sizeof STAMP);
    g_byte_array_append(file, data, size);

    uint64_t checksum = GUINT64_TO_LE(lp_answers_checksum(0, file->data, file->len));
    return g_byte_array_prepend(file, (const uint8_t *)&checksum, sizeof checksum);
}

static lp_answers *read_as(const char *stamp, const GByteArray *file)
{
    g_autoptr(GBytes) bytes = g_bytes_new(file->data, file->len);
    return lp_answers_new(stamp, bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GByteArray) file = sealed(data, size);
    g_autoptr(lp_answers) answers = read_as(STAMP, file);
    g_autoptr(GBytes) once = lp_answers_encode(answers);
    g_autoptr(lp_answers) again = lp_answers_new(STAMP, once);
    g_autoptr(GBytes) twice = lp_answers_encode(again);
    g_assert_cmpuint(lp_answers_count(again), ==, lp_answers_count(answers));
    g_assert_true(g_bytes_equal(once, twice));

    g_autoptr(lp_answers) of_another = read_as("another stamp", file);
    g_assert_cmpuint(lp_answers_count(of_another), ==, 0);

    file->data[file->len - 1 - size / 2] ^= 1;
    g_autoptr(lp_answers) damaged = read_as(STAMP, file);
    g_assert_cmpuint(lp_answers_count(damaged), ==, 0);
    return 0;
}
