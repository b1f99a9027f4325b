/* Changes one field or record of fuzz_recording.c's input and keeps the lengths right, which
 * libFuzzer's own mutations seldom do. */
#include "recording/codec.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

enum { MOST_TEXT_BYTES = 200, MOST_SAMPLES = 64 };

static unsigned below(GRand *random, size_t end)
{
    return g_rand_int_range(random, 0, (int)end);
}

static uint64_t other_number(GRand *random, uint64_t number)
{
    uint64_t power = UINT64_C(1) << below(random, 64), small = below(random, 10);
    const uint64_t choices[] = {0,     small,     small,      -small,
                                power, power - 1, number + 1, number ^ power};
    return choices[below(random, G_N_ELEMENTS(choices))];
}

static void change_field(GRand *random, GByteArray *out, uint64_t kind, lp_cursor body)
{
    const lp_record_layout *layout = lp_record_layout_of(kind);
    lp_field fields[LP_RECORD_MAX_FIELDS];
    if (!layout || !lp_decode_record(body, layout, fields))
        return;
    unsigned i = below(random, strlen(layout->fields));
    char text[MOST_TEXT_BYTES + 1];
    if (layout->fields[i] == 'n') {
        fields[i].number = (int64_t)other_number(random, fields[i].number);
    } else {
        g_strlcpy(text, fields[i].text ? fields[i].text : "x", sizeof text);
        text[LLVMFuzzerMutate((uint8_t *)text, strlen(text), MOST_TEXT_BYTES)] = '\0';
        fields[i].text = below(random, 4) ? text : below(random, 2) ? "" : NULL;
    }
    lp_encode_record(out, kind, fields);
}

static void change_sample(GRand *random, GByteArray *out, lp_cursor body)
{
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(lp_sample));
    if (!lp_decode_samples(body, samples))
        return;
    size_t count = MIN(samples->len, MOST_SAMPLES);
    uint64_t *cell =
        (uint64_t *)samples->data + below(random, count * sizeof(lp_sample) / sizeof *cell);
    *cell = other_number(random, *cell);
    lp_encode_samples(out, (const lp_sample *)samples->data, count);
}

/* Those with many fields more often. */
static lp_cursor choose_record(GRand *random, lp_cursor rest)
{
    lp_cursor chosen = {.at = rest.at}, body;
    uint64_t kind, total = 0;
    for (const uint8_t *start = rest.at; lp_decode_next(&rest, &kind, &body); start = rest.at) {
        const lp_record_layout *layout = lp_record_layout_of(kind);
        size_t weight = layout ? strlen(layout->fields) : MOST_SAMPLES;
        total += weight;
        if (below(random, total) < weight)
            chosen = (lp_cursor){.at = start, .left = rest.at - start};
    }
    return chosen;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    if (size < 2 || below(random, 5) == 0)
        return LLVMFuzzerMutate(data, size, most);
    if (below(random, 5) == 0) {
        data[0] = below(random, 256);
        return size;
    }
    lp_cursor chosen = choose_record(random, (lp_cursor){.at = data + 1, .left = size - 1}), body;
    const uint8_t *chosen_end = chosen.at + chosen.left;
    g_autoptr(GByteArray) out = g_byte_array_new();
    /* Now and then the old record stays, and the changed one follows it. */
    g_byte_array_append(out, data, (below(random, 6) ? chosen.at : chosen_end) - data);
    uint64_t kind;
    if (below(random, 10) &&
        lp_decode_next(&(lp_cursor){.at = chosen.at, .left = chosen.left}, &kind, &body)) {
        if (kind == LP_SAMPLES)
            change_sample(random, out, body);
        else
            change_field(random, out, kind, body);
    }
    g_byte_array_append(out, chosen_end, data + size - chosen_end);
    memcpy(data, out->data, MIN(out->len, most));
    return MIN(out->len, most);
}
