#include "sampling/import/import.h"

#include "sampling/base/clock.h"
#include "sampling/import/deferred.h"
#include "sampling/import/perf_header.h"
#include "sampling/record/decoder.h"

enum { FIRST_TOOL_RECORD = 64, FINISHED_ROUND = 68, MOST_CPUS = 1 << 16, SPARE_BYTES = 128 };

/* Old files have no rounds; beyond this their older half is taken to be in order. */
#define MOST_QUEUED_BYTES (256u << 20)

typedef struct {
    lp_origin origin;
    uint64_t time_ns;
    struct perf_event_header *record;
} queued;

typedef struct {
    const lp_import_options *options;
    lp_perf_header *header;
    lp_writer *writer;
    lp_modules *modules;
    lp_decoder *decoder;   /* from the first record that needs one */
    lp_deferred *deferred; /* likewise */
    lp_loop_watch *loops;  /* the decoder's; or NULL */
    GArray *queue;
    size_t queued_bytes;
    uint64_t first_ns, last_ns, round_ns; /* of the samples; `last_ns` at the last round */
    uint64_t read_ns;                     /* of the last record */
    unsigned events;
    uint64_t unreadable;
    GHashTable *cpus, *threads;
    GError *failure;
} importer;

static void add_event(const struct perf_event_attr *attr, lp_cursor ids, void *data)
{
    lp_perf_header_add_event(((importer *)data)->header, attr, ids);
}

static void add_feature(unsigned number, lp_cursor body, void *data)
{
    lp_perf_header_add_feature(((importer *)data)->header, number, body);
}

static uint64_t time_read(void *data)
{
    return ((const importer *)data)->read_ns;
}

static int compare_times(const void *left, const void *right)
{
    const queued *a = left, *b = right;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

static void describe_run(const importer *im)
{
    const lp_perf_header *h = im->header;
    uint64_t types = 0;
    for (unsigned i = 0; i < h->events->len; i++)
        types |= ((const lp_perf_event *)h->events->pdata[i])->attr.sample_type;
    g_autofree char *system = g_strconcat("Linux ", h->release, " ", h->architecture, NULL);
    lp_writer_put(im->writer, LP_RUN,
                  &(lp_run_record){.job = im->options->job,
                                   .version = LP_VERSION,
                                   .command = h->command ? h->command : im->options->name,
                                   .host = h->host,
                                   .system = system,
                                   .cpu_model = h->cpu_model,
                                   .start_ns = im->first_ns,
                                   .unwinding = types & PERF_SAMPLE_STACK_USER  ? "dwarf"
                                                : types & PERF_SAMPLE_CALLCHAIN ? "fp"
                                                                                : NULL,
                                   .imported_from = im->options->name});
}

static gboolean is_time(const struct perf_event_attr *attr)
{
    /* On a hybrid CPU, the upper half names the kind of core. */
    if (attr->type == PERF_TYPE_HARDWARE)
        return (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES;

    gboolean is_clock =
        attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK;
    return attr->type == PERF_TYPE_SOFTWARE && is_clock;
}

/* The file has registers after 'perf record --user-regs' or '--call-graph dwarf'. */
static void watch_loops(importer *im)
{
    for (unsigned i = 0; i < im->header->events->len && !im->loops; i++) {
        const lp_perf_event *event = im->header->events->pdata[i];
        gboolean has_registers = (event->attr.sample_type & PERF_SAMPLE_REGS_USER) != 0;

        if (event->event == 0 && is_time(&event->attr) && has_registers)
            im->loops = lp_decoder_watch_loops(im->decoder, 0);
    }
}

static void release_samples(const importer *im)
{
    enum { PATIENCE_S = 10 };
    if (im->loops)
        lp_loop_watch_release(im->loops, PATIENCE_S * LP_SECOND);
}

/* In pipe form the header comes as records, so it is whole only when the samples begin. */
static void decode_until(importer *im, uint64_t until_ns)
{
    if (!im->decoder) {
        im->events = lp_perf_header_describe(im->header, im->writer);
        lp_modules_from_elsewhere(im->modules, im->options->symfs, im->header->build_ids);
        im->decoder = lp_decoder_new(im->writer, im->modules, 0);
        im->deferred = lp_deferred_new(im->decoder);
        watch_loops(im);
        for (unsigned i = 0; i < im->header->events->len; i++)
            if (((const lp_perf_event *)im->header->events->pdata[i])->attr.sample_type &
                LP_DATA_FIELDS)
                lp_decoder_follow_data(im->decoder);
    }
    g_array_sort(im->queue, compare_times);
    unsigned taken = 0;
    for (queued *q; taken < im->queue->len &&
                    (q = &g_array_index(im->queue, queued, taken))->time_ns <= until_ns;
         taken++) {
        q->origin.event = ((const lp_perf_event *)q->origin.attr)->event;
        lp_deferred_take(im->deferred, q->record, &q->origin);
        im->queued_bytes -= q->record->size;
        g_free(q->record);
        if (lp_writer_is_crowded(im->writer) && !im->failure) {
            describe_run(im);
            lp_writer_flush(im->writer, q->time_ns, &im->failure);
        }
    }
    g_array_remove_range(im->queue, 0, taken);
}

/* All events of a file have their ID at the same place. */
static lp_perf_event *event_of(const importer *im, const struct perf_event_header *record)
{
    lp_perf_event *first = im->header->events->pdata[0];
    lp_perf_event *found = g_hash_table_lookup(
        im->header->by_id, GSIZE_TO_POINTER(lp_record_id(&first->attr, record)));
    return found || (record->type == PERF_RECORD_SAMPLE && im->header->events->len > 1) ? found
                                                                                        : first;
}

static gboolean note_sample(importer *im, lp_perf_event *event, queued *q)
{
    lp_raw_sample sample;
    if (!event || !lp_parse_sample(&event->attr, q->record, &sample))
        return FALSE;
    q->time_ns = sample.time_ns;
    q->origin.period = event->attr.freq ? 1 : event->attr.sample_period;
    event->total += sample.period ? sample.period : q->origin.period;
    im->first_ns = im->last_ns ? MIN(im->first_ns, q->time_ns) : q->time_ns;
    im->last_ns = MAX(im->last_ns, q->time_ns);
    g_hash_table_add(im->threads, GUINT_TO_POINTER(sample.tid));
    if (!(event->attr.sample_type & PERF_SAMPLE_CPU) || sample.cpu >= MOST_CPUS)
        return TRUE;
    q->origin.cpu = sample.cpu;
    if (g_hash_table_add(im->cpus, GUINT_TO_POINTER(sample.cpu)))
        lp_writer_put(im->writer, LP_CPU, &(lp_cpu_record){sample.cpu, -1, -1, -1, -1, 0});
    return TRUE;
}

/* perf empties the CPUs' buffers in turn, so a record can be older than those of its own round
 * and of the one before, but of no earlier one. */
static gboolean add_record(const struct perf_event_header *record, void *data)
{
    importer *im = data;
    if (record->type == FINISHED_ROUND && im->last_ns) {
        decode_until(im, im->round_ns);
        im->round_ns = im->last_ns;
    }
    /* A thread's last samples can follow its exit. */
    if (record->type >= FIRST_TOOL_RECORD || record->type == PERF_RECORD_EXIT ||
        im->header->events->len == 0)
        return !im->failure;
    queued q = {.origin.cpu = LP_ANY_CPU,
                .record = memcpy(g_malloc0(record->size + SPARE_BYTES), record, record->size)};
    lp_perf_event *event = event_of(im, record);
    if (record->type != PERF_RECORD_SAMPLE) {
        q.time_ns = lp_record_time(&event->attr, record);
    } else if (!note_sample(im, event, &q)) {
        im->unreadable++;
        g_free(q.record);
        return TRUE;
    }
    q.origin.attr = &event->attr;
    if (q.time_ns)
        im->read_ns = q.time_ns;
    g_array_append_val(im->queue, q);
    if ((im->queued_bytes += record->size) > MOST_QUEUED_BYTES)
        decode_until(im, g_array_index(im->queue, queued, im->queue->len / 2).time_ns);
    return !im->failure;
}

/* perf keeps no counter readings. The periods stand in for them, and the elapsed time on each busy
 * CPU for the time that throttling is a share of. */
static void put_totals(const importer *im)
{
    unsigned cpus = g_hash_table_size(im->cpus), threads = g_hash_table_size(im->threads);
    uint64_t busy_ns = (im->last_ns - im->first_ns) * (cpus ? MIN(cpus, threads) : 1);
    for (unsigned id = 0; id < im->events; id++) {
        lp_count_record count = {.event = id,
                                 .running_ns = busy_ns,
                                 .throttled_ns = lp_decoder_throttled_ns(im->decoder, id, 0)};
        for (unsigned i = 0; i < im->header->events->len; i++) {
            const lp_perf_event *event = im->header->events->pdata[i];
            count.value += event->event == (int)id ? event->total : 0;
        }
        lp_writer_put(im->writer, LP_COUNT, &count);
    }
    lp_writer_put(im->writer, LP_PROGRESS,
                  &(lp_progress_record){.lost = lp_decoder_lost(im->decoder) + im->unreadable});
}

static gboolean finish(importer *im, const char *problem, GError **error)
{
    if (im->failure) {
        g_propagate_error(error, g_steal_pointer(&im->failure));
        return FALSE;
    }

    const GPtrArray *thread_files = im->options->thread_files;
    if (im->header->has_thread_files && !(thread_files && thread_files->len))
        im->header->refusal = "it is of 'perf record --threads', whose samples are in the files "
                              "data.N beside it; import the whole folder";
    if (im->events == 0 || g_hash_table_size(im->threads) == 0 || im->header->refusal) {
        g_set_error(error, LP_IMPORT_ERROR, 0, "%s",
                    im->header->refusal ? im->header->refusal
                    : problem           ? problem
                                        : "it has no samples");
        return FALSE;
    }
    if (problem)
        lp_writer_note(im->writer, LP_ON_FILES, LP_WARNING,
                       "only a part of %s could be imported: %s.", im->options->name, problem);
    describe_run(im);
    put_totals(im);
    lp_writer_put(im->writer, LP_END, &(lp_end_record){.time_ns = im->last_ns});
    lp_modules_collect(im->modules, TRUE);
    return lp_writer_finish(im->writer, im->last_ns, error);
}

gboolean lp_import(const lp_import_options *options, GError **error)
{
    g_autoptr(lp_perf_header) header = lp_perf_header_new();
    g_autoptr(lp_writer) writer = lp_writer_open(options->fd, G_MAXINT64);
    g_autoptr(lp_modules) modules = lp_modules_new(writer, options->files_dir);
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(queued));
    g_autoptr(GHashTable) cpus = g_hash_table_new(NULL, NULL),
                          threads = g_hash_table_new(NULL, NULL);
    importer im = {.options = options,
                   .header = header,
                   .writer = writer,
                   .modules = modules,
                   .queue = queue,
                   .cpus = cpus,
                   .threads = threads};
    lp_cursor file = {.at = options->bytes.start,
                      .left = options->bytes.end - options->bytes.start};
    const char *problem = NULL;
    if (!lp_perf_file_read(file, options->thread_files,
                           &(lp_perf_visitor){add_event, add_feature, add_record, time_read, &im},
                           &problem, error))
        return FALSE;
    decode_until(&im, UINT64_MAX);
    lp_deferred_finish(im.deferred);
    release_samples(&im);
    gboolean finished = finish(&im, problem, error);
    lp_decoder_free(im.decoder);
    return finished;
}
