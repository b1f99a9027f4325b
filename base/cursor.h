/* Bounds-checked reading of bytes from a file that nobody vouches for. A read past the end yields
 * 0 (or ""), empties the cursor and sets `failed`, so a parser checks once, after many reads. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *at;
    size_t left;
    gboolean big_endian;
    gboolean failed;
} lp_cursor;

static inline void lp_cursor_fail(lp_cursor *cursor)
{
    cursor->left = 0;
    cursor->failed = TRUE;
}

/* Steps over `size` bytes and returns a cursor on just those. */
static inline lp_cursor lp_cursor_take(lp_cursor *cursor, uint64_t size)
{
    lp_cursor part = *cursor;
    if (size > cursor->left) {
        lp_cursor_fail(cursor);
        return *cursor;
    }
    part.left = size;
    if (size) {
        cursor->at += size;
        cursor->left -= size;
    }
    return part;
}

/* Steps over `size` bytes and copies them, unless `into` is NULL. FALSE if there are fewer. */
static inline gboolean lp_cursor_copy(lp_cursor *cursor, void *into, uint64_t size)
{
    gboolean fits = size <= cursor->left;
    lp_cursor part = lp_cursor_take(cursor, size);
    if (fits && into && size)
        memcpy(into, part.at, size);
    return fits;
}

/* A cursor on what follows the first `offset` bytes. */
static inline lp_cursor lp_cursor_from(lp_cursor cursor, uint64_t offset)
{
    lp_cursor_take(&cursor, offset);
    return cursor;
}

static inline unsigned lp_cursor_byte(lp_cursor *cursor)
{
    if (cursor->left == 0) {
        lp_cursor_fail(cursor);
        return 0;
    }
    cursor->left--;
    return *cursor->at++;
}

/* An unsigned integer of up to 8 bytes. */
static inline uint64_t lp_cursor_uint(lp_cursor *cursor, size_t size)
{
    lp_cursor part = lp_cursor_take(cursor, size);
    uint64_t value = 0;
    for (size_t i = 0; i < part.left; i++)
        value = value << 8 | part.at[part.big_endian ? i : part.left - 1 - i];
    return value;
}

/* The low `bits` bits as a two's-complement number. Unsigned, so that sums wrap safely. */
static inline uint64_t lp_sign_extend(uint64_t value, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

static inline uint64_t lp_cursor_leb(lp_cursor *cursor, gboolean is_signed)
{
    uint64_t value = 0;
    for (unsigned bits = 7; bits <= 70; bits += 7) {
        uint64_t byte = lp_cursor_byte(cursor);
        value |= (byte & 0x7f) << (bits - 7);
        if (byte < 0x80)
            return is_signed && bits < 64 ? lp_sign_extend(value, bits) : value;
    }
    lp_cursor_fail(cursor);
    return 0;
}

static inline uint64_t lp_cursor_uleb(lp_cursor *cursor)
{
    return lp_cursor_leb(cursor, FALSE);
}

static inline uint64_t lp_cursor_sleb(lp_cursor *cursor)
{
    return lp_cursor_leb(cursor, TRUE);
}

static inline const char *lp_cursor_string(lp_cursor *cursor)
{
    const uint8_t *end = cursor->left ? memchr(cursor->at, 0, cursor->left) : NULL;
    if (!end) {
        lp_cursor_fail(cursor);
        return "";
    }
    return (const char *)lp_cursor_take(cursor, end - cursor->at + 1).at;
}

/* Steps over a DWARF record that starts with its length, and returns its body. `offset_size` is
 * 4, or 8 in 64-bit DWARF. */
static inline lp_cursor lp_cursor_record(lp_cursor *cursor, size_t *offset_size)
{
    uint64_t length = lp_cursor_uint(cursor, 4);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    return lp_cursor_take(cursor, length == UINT32_MAX ? lp_cursor_uint(cursor, 8) : length);
}
