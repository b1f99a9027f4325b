#include "analysis/sources/source_md5.h"

static gboolean has_digest(const char *bytes, size_t size, const uint8_t *md5)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(checksum, (const guchar *)bytes, (gssize)size);
    uint8_t digest[LP_MD5_BYTES];
    gsize length = sizeof digest;
    g_checksum_get_digest(checksum, digest, &length);

    /* GNU as writes the checksum that Clang hands it as a little-endian number. */
    gboolean is_reversed = TRUE;
    for (size_t i = 0; i < sizeof digest; i++)
        is_reversed &= digest[i] == md5[sizeof digest - 1 - i];
    return is_reversed || memcmp(digest, md5, sizeof digest) == 0;
}

static gboolean has_digest_with_ends(const char *bytes, size_t size, const char *line_end,
                                     const uint8_t *md5)
{
    g_autoptr(GString) text = g_string_sized_new(size);
    for (size_t i = 0; i < size; i++) {
        gboolean begins_crlf = bytes[i] == '\r' && i + 1 < size && bytes[i + 1] == '\n';
        if (bytes[i] == '\n')
            g_string_append(text, line_end);
        else if (!begins_crlf)
            g_string_append_c(text, bytes[i]);
    }
    return has_digest(text->str, text->len, md5);
}

gboolean lp_source_has_md5(GBytes *text, const uint8_t *md5)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(text, &size);
    return has_digest(bytes, size, md5) || has_digest_with_ends(bytes, size, "\n", md5) ||
           has_digest_with_ends(bytes, size, "\r\n", md5);
}
