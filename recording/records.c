#include "recording/records.h"

G_STATIC_ASSERT(sizeof(const char *) == sizeof(int64_t));

/* The array's size is negative, and the build fails, if the letters do not match the struct. */
#define FIELDS(type, letters)                                                                      \
    &(letters)[0 * sizeof(char[sizeof(type) == 8 * (sizeof(letters) - 1) ? 1 : -1])]

static const lp_record_layout layouts[LP_RECORD_KINDS] = {
    [LP_CHUNK] = {FIELDS(lp_chunk_record, "nnn"), 0, LP_AS_PUT},
    [LP_RUN] = {FIELDS(lp_run_record, "sssssssnnsnnssnsssnnnnn"), 0, LP_REPEATED},
    [LP_EVENT] = {FIELDS(lp_event_record, "nssssssnnnsnnnnsnn"), 1, LP_REPEATED},
    [LP_ENCODING] = {FIELDS(lp_encoding_record, "nnssnnnnnn"), 2, LP_REPEATED},
    [LP_CPU] = {FIELDS(lp_cpu_record, "nnnnnn"), 1, LP_REPEATED},
    [LP_TOPOLOGY] = {FIELDS(lp_topology_record, "s"), 0, LP_AS_PUT},
    [LP_THREAD] = {FIELDS(lp_thread_record, "nnnnnsnnn"), 1, LP_WHEN_USED},
    [LP_MODULE] = {FIELDS(lp_module_record, "nsssnnn"), 1, LP_WHEN_USED},
    [LP_COUNT] = {FIELDS(lp_count_record, "nnnnnnnnn"), 2, LP_AS_PUT},
    [LP_PROGRESS] = {FIELDS(lp_progress_record, "nnnnnnnnnnnn"), 0, LP_AS_PUT},
    [LP_END] = {FIELDS(lp_end_record, "nnnnnnn"), 0, LP_AS_PUT},
    [LP_NOTE] = {FIELDS(lp_note_record, "nsnn"), 1, LP_AS_PUT},
    [LP_METRIC] = {FIELDS(lp_metric_record, "nsssnnsn"), 1, LP_REPEATED},
    [LP_LABEL] = {FIELDS(lp_label_record, "ns"), 1, LP_WHEN_USED},
    [LP_SPAN] = {FIELDS(lp_span_record, "nnnnnn"), 3, LP_AS_PUT},
    [LP_RANK] = {FIELDS(lp_rank_record, "nnnss"), 1, LP_REPEATED},
    [LP_PACKED] = {FIELDS(lp_packed_record, "nssnnnn"), 1, LP_AS_PUT},
    [LP_FRAME] = {FIELDS(lp_frame_record, "nnnn"), 1, LP_ONCE_USED},
    [LP_SYMBOL] = {FIELDS(lp_symbol_record, "nsssn"), 1, LP_AS_PUT},
    [LP_CEILING] = {FIELDS(lp_ceiling_record, "nnnns"), 2, LP_AS_PUT},
    [LP_USAGE] = {FIELDS(lp_usage_record, "nnnnnnn"), 1, LP_AS_PUT},
    [LP_STEP] = {FIELDS(lp_step_record, "nssnnnnnnn"), 1, LP_AS_PUT},
    [LP_STEP_RANK] = {FIELDS(lp_step_rank_record, "nnnnss"), 2, LP_AS_PUT},
    [LP_LAUNCH] = {FIELDS(lp_launch_record, "nnn"), 0, LP_REPEATED},
    [LP_PASSAGE] = {FIELDS(lp_passage_record, "nnnnnnnnnnnnnnnnn"), 0, LP_AS_PUT},
};

const lp_record_layout *lp_record_layout_of(uint64_t kind)
{
    return kind < LP_RECORD_KINDS && layouts[kind].fields ? &layouts[kind] : NULL;
}

/* A record follows its kind in memory, so that hashing can find the length of the key. */
typedef struct {
    int64_t kind;
    lp_field fields[LP_RECORD_MAX_FIELDS];
} entry;

struct lp_records {
    GHashTable *entries;
    GPtrArray *by_kind[LP_RECORD_KINDS];
    GStringChunk *strings;
};

static size_t key_size(const entry *e)
{
    return layouts[e->kind].keys * sizeof(lp_field);
}

static guint hash_entry(const void *data)
{
    const entry *e = data;
    uint64_t hash = e->kind;
    for (unsigned i = 0; i < layouts[e->kind].keys; i++)
        hash = hash * 1000003 + (uint64_t)e->fields[i].number;
    return (guint)hash;
}

static gboolean same_key(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return a->kind == b->kind && memcmp(a->fields, b->fields, key_size(a)) == 0;
}

lp_records *lp_records_new(void)
{
    lp_records *records = g_new(lp_records, 1);
    records->entries = g_hash_table_new_full(hash_entry, same_key, g_free, NULL);
    for (unsigned kind = 0; kind < LP_RECORD_KINDS; kind++)
        records->by_kind[kind] = g_ptr_array_new();
    records->strings = g_string_chunk_new(512);
    return records;
}

void lp_records_free(lp_records *records)
{
    g_hash_table_unref(records->entries);
    for (unsigned kind = 0; kind < LP_RECORD_KINDS; kind++)
        g_ptr_array_unref(records->by_kind[kind]);
    g_string_chunk_free(records->strings);
    g_free(records);
}

static entry *find_entry(const lp_records *records, lp_record_kind kind, const void *key)
{
    entry wanted;
    wanted.kind = kind;
    if (key)
        memcpy(wanted.fields, key, key_size(&wanted));
    return g_hash_table_lookup(records->entries, &wanted);
}

const void *lp_records_put(lp_records *records, lp_record_kind kind, const void *record)
{
    size_t count = strlen(layouts[kind].fields);
    lp_field fields[LP_RECORD_MAX_FIELDS];
    memcpy(fields, record, count * sizeof(lp_field));
    for (size_t i = 0; i < count; i++)
        if (layouts[kind].fields[i] == 's' && fields[i].text)
            fields[i].text = g_string_chunk_insert_const(records->strings, fields[i].text);

    entry *known = find_entry(records, kind, record);
    void *stored = known ? known : g_malloc(offsetof(entry, fields) + count * sizeof(lp_field));
    void *body = memcpy((char *)stored + offsetof(entry, fields), fields, count * sizeof(lp_field));
    if (!known) {
        *(int64_t *)stored = kind;
        g_hash_table_add(records->entries, stored);
        g_ptr_array_add(records->by_kind[kind], body);
    }
    return body;
}

void lp_records_drop(lp_records *records, lp_record_kind kind)
{
    GPtrArray *all = records->by_kind[kind];
    for (unsigned i = 0; i < all->len; i++)
        g_hash_table_remove(records->entries, (char *)all->pdata[i] - offsetof(entry, fields));
    g_ptr_array_set_size(all, 0);
}

const void *lp_records_find(const lp_records *records, lp_record_kind kind, const void *key)
{
    const entry *found = find_entry(records, kind, key);
    return found ? found->fields : NULL;
}

const GPtrArray *lp_records_all(const lp_records *records, lp_record_kind kind)
{
    return records->by_kind[kind];
}
