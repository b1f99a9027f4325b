#include "recording/part.h"

#include "recording/scan.h"

typedef struct {
    lp_part *part;
    uint64_t chunks;
} description;

static void take_description(uint64_t kind, lp_bytes body, void *data)
{
    description *found = data;
    const lp_record_layout *layout = lp_record_layout_of(kind);
    lp_field fields[LP_RECORD_MAX_FIELDS];
    if (layout && kind != LP_TOPOLOGY && kind != LP_FRAME && lp_decode_record(body, layout, fields))
        lp_records_put(found->part->records, kind, fields);
    found->part->has_topology |= kind == LP_TOPOLOGY;
    found->chunks += kind == LP_CHUNK;
}

static lp_part *open_range(const char *file, const char *path, uint64_t start_bytes,
                           uint64_t size_bytes, GError **error)
{
    g_autoptr(lp_part) part = g_new0(lp_part, 1);
    part->file = g_strdup(file);
    part->path = g_strdup(path);
    part->records = lp_records_new();
    part->start_bytes = start_bytes;
    description found = {part, 0};
    lp_scan s = {take_description, &found, start_bytes, size_bytes, 0};
    if (!lp_scan_file(file, &s, error))
        return NULL;
    const lp_chunk_record *last = lp_records_find(part->records, LP_CHUNK, NULL);
    part->run = lp_records_find(part->records, LP_RUN, NULL);
    if (!part->run || !last) {
        g_set_error(error, LP_RECORDING_ERROR, 0,
                    "%s is cut or damaged: no intact chunk describes the run", path);
        return NULL;
    }
    part->end = lp_records_find(part->records, LP_END, NULL);
    part->size_bytes = s.size_bytes;
    part->damaged_bytes = s.damaged_bytes;
    part->last_ns = last->monotonic_ns;
    part->missing_chunks = last->sequence >= found.chunks ? last->sequence + 1 - found.chunks : 0;
    return g_steal_pointer(&part);
}

lp_part *lp_part_open(const char *path, GError **error)
{
    return open_range(path, path, 0, G_MAXUINT64, error);
}

lp_part *lp_part_open_packed(const char *file, const lp_packed_record *packed, GError **error)
{
    const char *origin = packed->path ? packed->path : "a part";
    g_autofree char *path = g_strdup_printf("%s in %s", origin, file);
    lp_part *part =
        open_range(file, path, packed->offset, packed->offset + packed->size_bytes, error);
    if (!part)
        return NULL;
    if (!part->damaged_bytes) {
        g_free(part->path);
        part->path = g_strdup(origin);
    }
    part->damaged_bytes += packed->damaged_bytes;
    part->missing_chunks += packed->missing_chunks;
    part->is_timeless = !part->run->counted_by;
    return part;
}

void lp_part_close(lp_part *part)
{
    lp_records_free(part->records);
    g_free(part->file);
    g_free(part->path);
    g_free(part);
}

typedef struct {
    lp_sample_visitor *visit;
    void *data;
    GArray *samples;
} visiting;

static void take_samples(uint64_t kind, lp_bytes body, void *data)
{
    visiting *v = data;
    if (kind == LP_SAMPLES && lp_decode_samples(body, v->samples))
        v->visit((const lp_sample *)v->samples->data, v->samples->len, v->data);
}

gboolean lp_part_visit(const lp_part *part, lp_sample_visitor *visit, void *data, GError **error)
{
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(lp_sample));
    visiting v = {visit, data, samples};
    return lp_scan_file(
        part->file, &(lp_scan){take_samples, &v, part->start_bytes, part->size_bytes, 0}, error);
}

static void take_topology(uint64_t kind, lp_bytes body, void *data)
{
    char **xml = data;
    lp_field fields[LP_RECORD_MAX_FIELDS];
    if (kind == LP_TOPOLOGY && !*xml && lp_decode_record(body, lp_record_layout_of(kind), fields))
        *xml = g_strdup(fields[0].text);
}

char *lp_part_topology(const lp_part *part)
{
    char *xml = NULL;
    lp_scan_file(part->file,
                 &(lp_scan){take_topology, &xml, part->start_bytes, part->size_bytes, 0}, NULL);
    return xml;
}

static void take_frame(uint64_t kind, lp_bytes body, void *data)
{
    GArray *frames = data;
    lp_field fields[LP_RECORD_MAX_FIELDS];
    if (kind != LP_FRAME || !lp_decode_record(body, lp_record_layout_of(kind), fields) ||
        (uint64_t)fields[0].number >= LP_FIRST_FRAME + LP_MAX_FRAMES)
        return;
    g_array_set_size(frames, MAX(frames->len, fields[0].number + 1));
    memcpy(&g_array_index(frames, lp_frame_record, fields[0].number), fields,
           sizeof(lp_frame_record));
}

GArray *lp_part_frames(const lp_part *part)
{
    GArray *frames = g_array_new(FALSE, TRUE, sizeof(lp_frame_record));
    gboolean has_any = part->run->unwinding != NULL;
    const GPtrArray *events = lp_records_all(part->records, LP_EVENT);
    for (unsigned i = 0; i < events->len; i++)
        has_any |= (((const lp_event_record *)events->pdata[i])->traits & LP_OF_CALLEE) != 0;
    if (has_any)
        lp_scan_file(part->file,
                     &(lp_scan){take_frame, frames, part->start_bytes, part->size_bytes, 0}, NULL);
    return frames;
}
