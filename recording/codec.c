#include "recording/codec.h"

const uint8_t lp_format_header[] = {'L', 'A', 'S', 'T', 'P', 'R', 'O', 'F', LP_FORMAT_VERSION};

static uint64_t zigzag(uint64_t number)
{
    return (number << 1) ^ (0 - (number >> 63));
}

static uint64_t unzigzag(uint64_t number)
{
    return (number >> 1) ^ (0 - (number & 1));
}

void lp_put_varint(GByteArray *out, uint64_t number)
{
    uint8_t bytes[10];
    unsigned count = 0;
    for (; number >= 0x80; number >>= 7)
        bytes[count++] = (uint8_t)number | 0x80;
    bytes[count++] = (uint8_t)number;
    g_byte_array_append(out, bytes, count);
}

void lp_put_tagged(GByteArray *out, uint64_t tag, const GByteArray *body)
{
    lp_put_varint(out, tag);
    lp_put_varint(out, body->len);
    g_byte_array_append(out, body->data, body->len);
}

/* Those that follow their length. */
static lp_cursor take_bytes(lp_cursor *in)
{
    return lp_cursor_take(in, lp_cursor_uleb(in));
}

gboolean lp_decode_next(lp_cursor *chunk, uint64_t *kind, lp_cursor *body)
{
    *kind = lp_cursor_uleb(chunk);
    *body = take_bytes(chunk);
    return !chunk->failed;
}

static size_t longest_string(const lp_record_layout *layout)
{
    return layout == lp_record_layout_of(LP_TOPOLOGY) ? LP_CHUNK_MAX_BYTES : LP_STRING_MAX_BYTES;
}

void lp_encode_record(GByteArray *out, lp_record_kind kind, const void *record)
{
    g_autoptr(GByteArray) body = g_byte_array_new();
    const char *letters = lp_record_layout_of(kind)->fields;
    for (size_t i = 0; letters[i]; i++) {
        lp_field field;
        memcpy(&field, (const char *)record + i * sizeof field, sizeof field);
        if (letters[i] == 'n') {
            lp_put_varint(body, zigzag(field.number));
        } else {
            size_t size = field.text ? strlen(field.text) + 1 : 0;
            size = MIN(size, longest_string(lp_record_layout_of(kind)));
            lp_put_varint(body, size);
            g_byte_array_append(body, (const uint8_t *)field.text, size);
            if (size)
                body->data[body->len - 1] = '\0';
        }
    }
    lp_put_tagged(out, kind, body);
}

gboolean lp_decode_record(lp_cursor body, const lp_record_layout *layout, lp_field *fields)
{
    memset(fields, 0, strlen(layout->fields) * sizeof *fields);
    for (size_t i = 0; layout->fields[i] && body.left; i++) {
        if (layout->fields[i] == 'n') {
            fields[i].number = (int64_t)unzigzag(lp_cursor_uleb(&body));
            continue;
        }

        lp_cursor text = take_bytes(&body);
        if ((text.left && text.at[text.left - 1] != '\0') || text.left > longest_string(layout))
            return FALSE;
        fields[i].text = text.left ? (const char *)text.at : NULL;
    }
    return !body.failed;
}

static void encode_column(GByteArray *out, size_t field, const lp_sample *samples, size_t count)
{
    gboolean is_series = lp_sample_fields[field].content == LP_HOLDS_SERIES;
    uint64_t any = 0;
    for (size_t i = 0; i < count; i++)
        any |= *lp_sample_cell(&samples[i], field);
    if (!any && field != LP_SAMPLE_FIELD_INDEX(weight))
        return;

    g_autoptr(GByteArray) values = g_byte_array_new();
    uint64_t previous = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = *lp_sample_cell(&samples[i], field);
        lp_put_varint(values, is_series ? zigzag(value - previous) : value);
        previous = value;
    }
    lp_put_tagged(out, lp_sample_fields[field].tag, values);
}

void lp_encode_samples(GByteArray *out, const lp_sample *samples, size_t count)
{
    for (size_t first = 0; first < count; first += LP_BLOCK_MAX_SAMPLES) {
        size_t taken = MIN(count - first, LP_BLOCK_MAX_SAMPLES);
        g_autoptr(GByteArray) body = g_byte_array_new();
        lp_put_varint(body, taken);
        for (size_t i = 0; i < LP_SAMPLE_FIELD_COUNT; i++)
            encode_column(body, i, samples + first, taken);
        lp_put_tagged(out, LP_SAMPLES, body);
    }
}

void lp_compress_chunk(GByteArray *out, const GByteArray *plain, ZSTD_CCtx *zstd)
{
    size_t start = out->len, bound = ZSTD_compressBound(plain->len);
    g_byte_array_set_size(out, start + bound);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(zstd, out->data + start, bound, plain->data, plain->len);
    g_byte_array_set_size(out, start + (ZSTD_isError(size) ? 0 : size));
}

/* Nearly all have at most four bytes, for which one look at the bounds will do. */
static inline uint64_t next_value(lp_cursor *values)
{
    enum { SHORT_BYTES = 4 };
    uint64_t value = 0;

    if (values->left >= SHORT_BYTES) {
#pragma GCC unroll 4
        for (unsigned i = 0; i < SHORT_BYTES; i++) {
            value |= (uint64_t)(values->at[i] & 0x7f) << 7 * i;
            if (values->at[i] < 0x80) {
                values->at += i + 1;
                values->left -= i + 1;
                return value;
            }
        }
    }
    return lp_cursor_uleb(values);
}

static gboolean decode_column(lp_cursor values, size_t field, GArray *samples)
{
    /* Copies, which the compiler need not read again after each store. */
    gboolean is_series = lp_sample_fields[field].content == LP_HOLDS_SERIES;
    lp_sample *sample = (lp_sample *)samples->data, *end = sample + samples->len;
    for (uint64_t previous = 0; sample < end; sample++) {
        uint64_t value = next_value(&values);
        previous = is_series ? previous + unzigzag(value) : value;
        *lp_sample_cell(sample, field) = previous;
    }
    return !values.failed;
}

gboolean lp_decode_samples(lp_cursor body, GArray *samples)
{
    uint64_t count = lp_cursor_uleb(&body), tag;
    /* Without any column, five bytes would stand for a whole block. */
    if (count == 0 || count > LP_BLOCK_MAX_SAMPLES || count > body.left)
        return FALSE;
    g_array_set_size(samples, count);
    memset(samples->data, 0, count * sizeof(lp_sample));
    for (lp_cursor values; body.left;) {
        if (!lp_decode_next(&body, &tag, &values))
            return FALSE;
        for (size_t i = 0; i < LP_SAMPLE_FIELD_COUNT; i++)
            if (lp_sample_fields[i].tag == tag && !decode_column(values, i, samples))
                return FALSE;
    }
    return TRUE;
}
