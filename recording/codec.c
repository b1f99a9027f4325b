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

static inline gboolean take_varint(lp_bytes *in, uint64_t *number)
{
    uint64_t sum = 0;
    for (unsigned shift = 0; in->at < in->end && shift < 64; shift += 7) {
        uint8_t byte = *in->at++;
        sum |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *number = sum;
            return TRUE;
        }
    }
    return FALSE;
}

void lp_put_tagged(GByteArray *out, uint64_t tag, const GByteArray *body)
{
    lp_put_varint(out, tag);
    lp_put_varint(out, body->len);
    g_byte_array_append(out, body->data, body->len);
}

static gboolean take_bytes(lp_bytes *in, lp_bytes *taken)
{
    uint64_t length;
    if (!take_varint(in, &length) || length > (size_t)(in->end - in->at))
        return FALSE;
    *taken = (lp_bytes){in->at, in->at + length};
    in->at += length;
    return TRUE;
}

gboolean lp_decode_next(lp_bytes *chunk, uint64_t *kind, lp_bytes *body)
{
    return take_varint(chunk, kind) && take_bytes(chunk, body);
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

gboolean lp_decode_record(lp_bytes body, const lp_record_layout *layout, lp_field *fields)
{
    memset(fields, 0, strlen(layout->fields) * sizeof *fields);
    for (size_t i = 0; layout->fields[i] && body.at < body.end; i++) {
        uint64_t number;
        lp_bytes text;
        if (layout->fields[i] == 'n') {
            if (!take_varint(&body, &number))
                return FALSE;
            fields[i].number = (int64_t)unzigzag(number);
        } else {
            if (!take_bytes(&body, &text) || (text.at < text.end && text.end[-1] != '\0') ||
                (size_t)(text.end - text.at) > longest_string(layout))
                return FALSE;
            fields[i].text = text.at < text.end ? (const char *)text.at : NULL;
        }
    }
    return TRUE;
}

static void encode_column(GByteArray *out, size_t field, const lp_sample *samples, size_t count)
{
    gboolean is_series = lp_sample_fields[field].content == LP_HOLDS_SERIES;
    g_autoptr(GByteArray) values = g_byte_array_new();
    uint64_t previous = 0, any = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = *lp_sample_cell(&samples[i], field);
        lp_put_varint(values, is_series ? zigzag(value - previous) : value);
        previous = value;
        any |= value;
    }
    if (any || field == LP_SAMPLE_FIELD_INDEX(weight))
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

static gboolean decode_column(lp_bytes values, size_t field, GArray *samples)
{
    /* Copies, which the compiler need not read again after each store. */
    gboolean is_series = lp_sample_fields[field].content == LP_HOLDS_SERIES;
    lp_sample *sample = (lp_sample *)samples->data, *end = sample + samples->len;
    for (uint64_t previous = 0; sample < end; sample++) {
        uint64_t value;
        if (!take_varint(&values, &value))
            return FALSE;
        previous = is_series ? previous + unzigzag(value) : value;
        *lp_sample_cell(sample, field) = previous;
    }
    return TRUE;
}

gboolean lp_decode_samples(lp_bytes body, GArray *samples)
{
    uint64_t count, tag;
    /* Without any column, five bytes would stand for a whole block. */
    if (!take_varint(&body, &count) || count == 0 || count > LP_BLOCK_MAX_SAMPLES ||
        count > (size_t)(body.end - body.at))
        return FALSE;
    g_array_set_size(samples, count);
    memset(samples->data, 0, count * sizeof(lp_sample));
    for (lp_bytes values; body.at < body.end;) {
        if (!lp_decode_next(&body, &tag, &values))
            return FALSE;
        for (size_t i = 0; i < LP_SAMPLE_FIELD_COUNT; i++)
            if (lp_sample_fields[i].tag == tag && !decode_column(values, i, samples))
                return FALSE;
    }
    return TRUE;
}
