#include "recording/pack.h"

#include "recording/folder.h"
#include "recording/scan.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { CHUNK_BYTES = 1 << 20 };

/* A skippable frame of zstd, which ends the file. */
typedef struct {
    char frame[8];
    uint64_t index_offset; /* little-endian */
} footer;

static const char footer_frame[8] = {0x5d, 0x2a, 0x4d, 0x18, 8};

typedef struct {
    const char *file;
    const lp_packed_record *packed; /* NULL for a recorder's own file */
} list_entry;

struct lp_part_list {
    GArray *entries;
    GPtrArray *indexes; /* of lp_records */
    GStringChunk *files;
};

static void take_index(uint64_t kind, lp_cursor body, void *index)
{
    lp_field fields[LP_RECORD_MAX_FIELDS];
    if (kind == LP_PACKED && lp_decode_record(body, lp_record_layout_of(kind), fields))
        lp_records_put(index, kind, fields);
}

static gboolean read_index(const char *path, lp_records *index, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    if (!file)
        return FALSE;
    footer end = {0};
    size_t size = g_mapped_file_get_length(file);
    if (size >= sizeof end)
        memcpy(&end, g_mapped_file_get_contents(file) + size - sizeof end, sizeof end);
    lp_scan scan = {take_index, index, GUINT64_FROM_LE(end.index_offset), size - sizeof end, 0};
    if (memcmp(end.frame, footer_frame, sizeof end.frame) == 0 && !lp_scan_file(path, &scan, error))
        return FALSE;
    if (lp_records_all(index, LP_PACKED)->len && !scan.damaged_bytes)
        return TRUE;
    g_set_error(error, LP_RECORDING_ERROR, 0, "%s is cut or damaged: its index is not intact",
                path);
    return FALSE;
}

static void list_pack(lp_part_list *list, const char *file)
{
    lp_records *index = lp_records_new();
    g_ptr_array_add(list->indexes, index);
    g_autoptr(GError) error = NULL;
    if (!read_index(file, index, &error))
        lp_records_put(index, LP_PACKED,
                       &(lp_packed_record){.id = G_MAXUINT64, .problem = error->message});
    const GPtrArray *all = lp_records_all(index, LP_PACKED);
    for (unsigned i = 0; i < all->len; i++)
        g_array_append_vals(list->entries, &(list_entry){file, all->pdata[i]}, 1);
}

lp_part_list *lp_part_list_new(char *const *paths, unsigned count)
{
    lp_part_list *list = g_new(lp_part_list, 1);
    *list = (lp_part_list){g_array_new(FALSE, FALSE, sizeof(list_entry)),
                           g_ptr_array_new_with_free_func((GDestroyNotify)lp_records_free),
                           g_string_chunk_new(4096)};
    for (unsigned i = 0; i < count; i++) {
        const char *file = g_string_chunk_insert(list->files, paths[i]);
        if (g_str_has_suffix(file, LP_PACK_SUFFIX))
            list_pack(list, file);
        else
            g_array_append_vals(list->entries, &(list_entry){file, NULL}, 1);
    }
    return list;
}

void lp_part_list_free(lp_part_list *list)
{
    g_array_unref(list->entries);
    g_ptr_array_unref(list->indexes);
    g_string_chunk_free(list->files);
    g_free(list);
}

unsigned lp_part_list_count(const lp_part_list *list)
{
    return list->entries->len;
}

lp_part *lp_part_list_open(const lp_part_list *list, unsigned index, GError **error)
{
    const list_entry *entry = &g_array_index(list->entries, list_entry, index);
    if (!entry->packed)
        return lp_part_open(entry->file, error);
    if (!entry->packed->problem)
        return lp_part_open_packed(entry->file, entry->packed, error);
    g_set_error_literal(error, LP_RECORDING_ERROR, 0, entry->packed->problem);
    return NULL;
}

struct lp_packed_part {
    GByteArray *bytes;
    lp_chunk_record chunk; /* of the next one; its times are those of the part's last */
};

static GByteArray *begin_chunk(lp_packed_part *packed)
{
    GByteArray *plain = g_byte_array_new();
    lp_encode_record(plain, LP_CHUNK, &packed->chunk);
    packed->chunk.sequence++;
    return plain;
}

static void end_chunk(lp_packed_part *packed, GByteArray *plain)
{
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    lp_compress_chunk(packed->bytes, plain, zstd);
    ZSTD_freeCCtx(zstd);
    g_byte_array_unref(plain);
}

static GByteArray *add_records(lp_packed_part *packed, GByteArray *plain, const lp_records *records)
{
    for (lp_record_kind kind = LP_RUN; kind < LP_RECORD_KINDS; kind++) {
        const GPtrArray *all = lp_records_all(records, kind);
        for (unsigned i = 0; i < all->len; i++) {
            if (plain->len > CHUNK_BYTES) {
                end_chunk(packed, plain);
                plain = begin_chunk(packed);
            }
            lp_encode_record(plain, kind, all->pdata[i]);
        }
    }
    return plain;
}

lp_packed_part *lp_packed_part_new(const lp_part *part)
{
    lp_packed_part *packed = g_new(lp_packed_part, 1);
    packed->bytes = g_byte_array_new();
    packed->chunk = *(const lp_chunk_record *)lp_records_find(part->records, LP_CHUNK, NULL);
    packed->chunk.sequence = 0;
    GByteArray *plain = add_records(packed, begin_chunk(packed), part->records);
    g_autofree char *xml = part->has_topology ? lp_part_topology(part) : NULL;
    if (xml)
        lp_encode_record(plain, LP_TOPOLOGY, &(lp_topology_record){xml});
    g_autoptr(GArray) frames = lp_part_frames(part);
    for (unsigned i = 0; i < frames->len; i++)
        lp_encode_record(plain, LP_FRAME, &g_array_index(frames, lp_frame_record, i));

    g_autoptr(GArray) passages = lp_part_passages(part);
    for (unsigned i = 0; i < passages->len; i++) {
        if (plain->len > CHUNK_BYTES) {
            end_chunk(packed, plain);
            plain = begin_chunk(packed);
        }
        lp_encode_record(plain, LP_PASSAGE, &g_array_index(passages, lp_passage_record, i));
    }
    end_chunk(packed, plain);
    return packed;
}

void lp_packed_part_add(lp_packed_part *packed, const lp_sample *samples, size_t count)
{
    /* Small blocks keep a reader's memory small. */
    enum { BLOCK_SAMPLES = 8192 };
    for (size_t first = 0; first < count; first += BLOCK_SAMPLES) {
        GByteArray *plain = begin_chunk(packed);
        lp_encode_samples(plain, samples + first, MIN(count - first, BLOCK_SAMPLES));
        end_chunk(packed, plain);
    }
}

void lp_packed_part_free(lp_packed_part *packed)
{
    g_byte_array_unref(packed->bytes);
    g_free(packed);
}

struct lp_pack {
    char *path;
    FILE *file;
    int failure; /* the first errno */
    uint64_t size_bytes;
    lp_records *index;
};

static void append(lp_pack *pack, const void *bytes, size_t size)
{
    if (!pack->failure && fwrite(bytes, 1, size, pack->file) < size)
        pack->failure = errno;
    pack->size_bytes += size;
}

lp_pack *lp_pack_create(const char *path, GError **error)
{
    FILE *file = fopen(path, "wxe");
    if (!file) {
        g_set_error(error, LP_RECORDING_ERROR, errno, "cannot create %s: %s", path,
                    g_strerror(errno));
        return NULL;
    }
    lp_pack *pack = g_new(lp_pack, 1);
    *pack = (lp_pack){.path = g_strdup(path), .file = file, .index = lp_records_new()};
    append(pack, lp_format_header, LP_FORMAT_HEADER_BYTES);
    return pack;
}

static void add_to_index(lp_pack *pack, lp_packed_record record)
{
    record.id = lp_records_all(pack->index, LP_PACKED)->len;
    lp_records_put(pack->index, LP_PACKED, &record);
}

void lp_pack_add(lp_pack *pack, const lp_part *part, const lp_packed_part *packed)
{
    add_to_index(pack, (lp_packed_record){.path = part->path,
                                          .offset = pack->size_bytes,
                                          .size_bytes = packed->bytes->len,
                                          .damaged_bytes = part->damaged_bytes,
                                          .missing_chunks = part->missing_chunks});
    append(pack, packed->bytes->data, packed->bytes->len);
}

void lp_pack_add_problem(lp_pack *pack, const char *problem)
{
    add_to_index(pack, (lp_packed_record){.problem = problem});
}

gboolean lp_pack_finish(lp_pack *pack, GError **error)
{
    footer end = {.index_offset = GUINT64_TO_LE(pack->size_bytes)};
    memcpy(end.frame, footer_frame, sizeof end.frame);
    lp_packed_part index = {.bytes = g_byte_array_new()};
    end_chunk(&index, add_records(&index, begin_chunk(&index), pack->index));
    append(pack, index.bytes->data, index.bytes->len);
    g_byte_array_unref(index.bytes);
    append(pack, &end, sizeof end);
    /* The user may delete the input next. */
    int failure = pack->failure;
    if (!failure && (fflush(pack->file) != 0 || fsync(fileno(pack->file)) < 0))
        failure = errno;
    if (fclose(pack->file) != 0 && !failure)
        failure = errno;
    if (failure)
        g_set_error(error, LP_RECORDING_ERROR, failure, "cannot write %s: %s", pack->path,
                    g_strerror(failure));
    lp_records_free(pack->index);
    g_free(pack->path);
    g_free(pack);
    return !failure;
}
