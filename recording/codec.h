/* Records to bytes and back. */
#pragma once

#include "base/cursor.h"
#include "recording/records.h"

#include <zstd.h>

#define LP_FORMAT_MAGIC "LASTPROF"
#define LP_FORMAT_VERSION 1
#define LP_FORMAT_HEADER_BYTES 16

extern const uint8_t lp_format_header[LP_FORMAT_HEADER_BYTES];

/* An empty skippable frame of zstd ends a file, so that other ranks see that in one read. */
#define LP_FORMAT_TRAILER "\x5c\x2a\x4d\x18\0\0\0\0"
#define LP_FORMAT_TRAILER_BYTES 8

/* A reader takes larger ones for damage. */
#define LP_CHUNK_MAX_BYTES (256u << 20)
#define LP_BLOCK_MAX_SAMPLES 65536
/* Of any string but the topology, with its NUL. The writer cuts longer ones. */
#define LP_STRING_MAX_BYTES (128u << 10)

void lp_put_varint(GByteArray *out, uint64_t number);

/* The tag, the length and the body. */
void lp_put_tagged(GByteArray *out, uint64_t tag, const GByteArray *body);

void lp_encode_record(GByteArray *out, lp_record_kind kind, const void *record);

/* Appends as many LP_SAMPLES records as it takes. */
void lp_encode_samples(GByteArray *out, const lp_sample *samples, size_t count);

/* Appends encoded records as one chunk. */
void lp_compress_chunk(GByteArray *out, const GByteArray *plain, ZSTD_CCtx *zstd);

/* Takes the next record off a chunk. FALSE at its end, or where it stops making sense. */
gboolean lp_decode_next(lp_cursor *chunk, uint64_t *kind, lp_cursor *body);

/* Fills LP_RECORD_MAX_FIELDS fields at most. Strings point into the body. */
gboolean lp_decode_record(lp_cursor body, const lp_record_layout *layout, lp_field *fields);

/* Replaces the contents of an array of lp_sample. */
gboolean lp_decode_samples(lp_cursor body, GArray *samples);
