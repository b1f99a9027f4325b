#include "recording/part.h"

#include "recording/scan.h"
#include "recording/totals.h"
#include "recording/upgrade.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

typedef struct {
    char *file; /* the recorder's, or the merged one that holds it now */
    uint64_t start_bytes, size_bytes;
    /* Each period may number its frames anew, so those of the earlier ones are added. */
    uint64_t frames_before, frames;
    int held; /* the descriptor that `file` names; or -1 */
} piece;

static piece *piece_at(const lp_part *part, unsigned index)
{
    return &g_array_index(part->pieces, piece, index);
}

static gboolean scan_piece(const piece *p, void (*take)(uint64_t, lp_cursor, void *), void *data,
                           GError **error)
{
    return lp_scan_file(p->file, &(lp_scan){take, data, p->start_bytes, p->size_bytes, 0}, error);
}

static gboolean read_frame(uint64_t kind, lp_cursor body, lp_frame_record *frame)
{
    lp_field fields[LP_RECORD_MAX_FIELDS];
    if (kind != LP_FRAME || !lp_decode_record(body, lp_record_layout_of(kind), fields))
        return FALSE;
    memcpy(frame, fields, sizeof *frame);
    return frame->id < LP_FIRST_FRAME + LP_MAX_FRAMES;
}

static uint64_t renumbered(const piece *p, uint64_t frame)
{
    return frame < LP_FIRST_FRAME ? frame : frame + p->frames_before;
}

typedef struct {
    lp_part *part;
    uint64_t chunks, frames;
} description;

/* A chunk's real time is read later than its monotonic one, so the least difference is the best. */
static void compare_clocks(description *found)
{
    const lp_chunk_record *chunk = lp_records_find(found->part->records, LP_CHUNK, NULL);
    if (!chunk)
        return;

    uint64_t ahead_ns = chunk->realtime_ns - chunk->monotonic_ns;
    if (found->chunks == 0 || ahead_ns < found->part->realtime_ahead_ns)
        found->part->realtime_ahead_ns = ahead_ns;
}

static void take_description(uint64_t kind, lp_cursor body, void *data)
{
    description *found = data;
    const lp_record_layout *layout = lp_record_layout_of(kind);
    lp_field fields[LP_RECORD_MAX_FIELDS];
    if (layout && kind != LP_TOPOLOGY && kind != LP_FRAME && kind != LP_PASSAGE) {
        if (lp_decode_record(body, layout, fields))
            lp_records_put(found->part->records, kind, fields);
        else
            found->part->damaged_bytes += body.left;
    }
    found->part->has_topology |= kind == LP_TOPOLOGY;
    if (kind == LP_CHUNK)
        compare_clocks(found);
    found->part->has_passages |= kind == LP_PASSAGE;
    found->chunks += kind == LP_CHUNK;
    lp_frame_record frame;
    if (read_frame(kind, body, &frame))
        found->frames = MAX(found->frames, frame.id + 1);
}

static lp_part *open_range(const char *file, const char *path, uint64_t start_bytes,
                           uint64_t size_bytes, GError **error)
{
    g_autoptr(lp_part) part = g_new0(lp_part, 1);
    part->pieces = g_array_new(FALSE, FALSE, sizeof(piece));
    part->path = g_strdup(path);
    part->records = lp_records_new();
    description found = {part, 0, 0};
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
    lp_upgrade_records(part->records);
    part->end = lp_records_find(part->records, LP_END, NULL);
    part->size_bytes = s.size_bytes;
    part->last_period = part->run->period;
    g_array_append_vals(
        part->pieces, &(piece){g_strdup(file), start_bytes, s.size_bytes, 0, found.frames, -1}, 1);
    part->damaged_bytes += s.damaged_bytes;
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
    for (unsigned i = 0; i < part->pieces->len; i++) {
        g_free(piece_at(part, i)->file);
        if (piece_at(part, i)->held >= 0)
            close(piece_at(part, i)->held);
    }
    g_array_unref(part->pieces);
    g_free(part->path);
    g_free(part);
}

lp_part *lp_part_view(const lp_part *part, lp_records *records)
{
    lp_part *view = g_new(lp_part, 1);
    *view = *part;
    view->path = g_strdup(part->path);
    view->records = records;
    view->run = lp_records_find(records, LP_RUN, NULL);
    view->end = lp_records_find(records, LP_END, NULL);
    view->lead_ns = 0;

    view->pieces = g_array_new(FALSE, FALSE, sizeof(piece));
    g_array_append_vals(view->pieces, part->pieces->data, part->pieces->len);
    for (unsigned i = 0; i < view->pieces->len; i++) {
        piece_at(view, i)->file = g_strdup(piece_at(part, i)->file);
        piece_at(view, i)->held = -1;
    }
    return view;
}

gboolean lp_part_hold(lp_part *part)
{
    piece *only = piece_at(part, 0);
    if ((only->held = open(only->file, O_RDONLY | O_CLOEXEC)) < 0)
        return errno != ENOENT;
    g_free(only->file);
    only->file = g_strdup_printf("/proc/self/fd/%d", only->held);
    return TRUE;
}

void lp_part_join(lp_part *part, lp_part *later)
{
    const piece *last = piece_at(part, part->pieces->len - 1);
    piece next = *piece_at(later, 0);
    next.file = g_strdup(next.file);
    piece_at(later, 0)->held = -1;
    next.frames_before = later->run->keeps_frames ? 0 : last->frames_before + last->frames;
    g_array_append_val(part->pieces, next);
    for (lp_record_kind kind = LP_EVENT; kind < LP_RECORD_KINDS; kind++) {
        const GPtrArray *all = lp_records_all(later->records, kind);
        for (unsigned i = 0; i < all->len; i++) {
            lp_field fields[LP_RECORD_MAX_FIELDS];
            memcpy(fields, all->pdata[i],
                   strlen(lp_record_layout_of(kind)->fields) * sizeof *fields);
            lp_totals_add(kind, fields, part->records, 1);
            lp_records_put(part->records, kind, fields);
        }
    }
    part->missing_periods += later->run->period - part->last_period - (part->end != NULL);
    part->end = later->end ? lp_records_find(part->records, LP_END, NULL) : NULL;
    part->has_passages |= later->has_passages;
    part->last_ns = later->last_ns;
    part->last_period = later->last_period;
    part->damaged_bytes += later->damaged_bytes;
    part->missing_chunks += later->missing_chunks;
}

typedef struct {
    lp_sample_visitor *visit;
    void *data;
    GArray *found;
    const piece *piece;
    const lp_part *part;
} visiting;

static void keep_own_threads(const lp_part *part, GArray *found)
{
    lp_sample *samples = (lp_sample *)found->data;
    uint64_t thread = 0;
    gboolean is_own = FALSE;
    unsigned kept = 0;
    for (unsigned i = 0; i < found->len; i++) {
        if (samples[i].thread != thread) {
            thread = samples[i].thread;
            is_own = lp_records_find(part->records, LP_THREAD, &thread) != NULL;
        }
        if (is_own)
            samples[kept++] = samples[i];
    }
    g_array_set_size(found, kept);
}

static void take_samples(uint64_t kind, lp_cursor body, void *data)
{
    visiting *v = data;
    if (kind != LP_SAMPLES || !lp_decode_samples(body, v->found))
        return;
    if (v->part->whole)
        keep_own_threads(v->part, v->found);

    lp_sample *samples = (lp_sample *)v->found->data;
    for (unsigned i = 0; v->piece->frames_before && i < v->found->len; i++)
        samples[i].stack = renumbered(v->piece, samples[i].stack);
    v->visit(samples, v->found->len, v->data);
}

gboolean lp_part_visit(const lp_part *part, lp_sample_visitor *visit, void *data, GError **error)
{
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(lp_sample));
    for (unsigned i = 0; i < part->pieces->len; i++)
        if (!scan_piece(piece_at(part, i), take_samples,
                        &(visiting){visit, data, samples, piece_at(part, i), part}, error))
            return FALSE;
    return TRUE;
}

static void take_topology(uint64_t kind, lp_cursor body, void *data)
{
    char **xml = data;
    lp_field fields[LP_RECORD_MAX_FIELDS];
    if (kind == LP_TOPOLOGY && !*xml && lp_decode_record(body, lp_record_layout_of(kind), fields))
        *xml = g_strdup(fields[0].text);
}

char *lp_part_topology(const lp_part *part)
{
    char *xml = NULL;
    scan_piece(piece_at(part, 0), take_topology, &xml, NULL);
    return xml;
}

static void take_frame(uint64_t kind, lp_cursor body, void *data)
{
    GArray *by_id = data;
    lp_frame_record frame;
    if (!read_frame(kind, body, &frame))
        return;
    g_array_set_size(by_id, MAX(by_id->len, frame.id + 1));
    g_array_index(by_id, lp_frame_record, frame.id) = frame;
}

GArray *lp_part_frames(const lp_part *part)
{
    GArray *frames = g_array_new(FALSE, TRUE, sizeof(lp_frame_record));
    for (unsigned i = 0; i < part->pieces->len; i++) {
        const piece *p = piece_at(part, i);
        g_autoptr(GArray) by_id = g_array_new(FALSE, TRUE, sizeof(lp_frame_record));
        if (p->frames)
            scan_piece(p, take_frame, by_id, NULL);
        for (unsigned id = LP_FIRST_FRAME; id < by_id->len; id++) {
            lp_frame_record frame = g_array_index(by_id, lp_frame_record, id);
            frame.id = renumbered(p, id);
            frame.caller = renumbered(p, frame.caller);
            if (frame.caller)
                g_array_append_val(frames, frame);
        }
    }
    return frames;
}

static void take_passage(uint64_t kind, lp_cursor body, void *data)
{
    const visiting *v = data;
    lp_field fields[LP_RECORD_MAX_FIELDS];
    if (kind != LP_PASSAGE || !lp_decode_record(body, lp_record_layout_of(kind), fields))
        return;

    lp_passage_record passage;
    memcpy(&passage, fields, sizeof passage);
    passage.stack = renumbered(v->piece, passage.stack);

    gboolean is_own =
        !v->part->whole || lp_records_find(v->part->records, LP_THREAD, &passage.thread);
    if (is_own && v->found->len < LP_MAX_PART_PASSAGES)
        g_array_append_val(v->found, passage);
}

GArray *lp_part_passages(const lp_part *part)
{
    GArray *passages = g_array_new(FALSE, FALSE, sizeof(lp_passage_record));
    for (unsigned i = 0; part->has_passages && i < part->pieces->len; i++)
        scan_piece(piece_at(part, i), take_passage,
                   &(visiting){.found = passages, .piece = piece_at(part, i), .part = part}, NULL);
    return passages;
}
