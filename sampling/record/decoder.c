#include "sampling/record/decoder.h"

#include "sampling/base/clock.h"
#include "sampling/process/data_addresses.h"
#include "sampling/process/mappings.h"
#include "sampling/process/remapping.h"
#include "symbols/elf/elf_file.h"

/* The bodies of the records, as perf_event_open(2) gives them for LP_SAMPLE_TYPE. */
typedef struct {
    uint32_t pid, tid;
    uint64_t start, length, offset;
    union {
        struct {
            uint32_t major, minor;
            uint64_t inode, generation;
        };
        struct {
            uint8_t build_id_size, reserved[3], build_id[20];
        };
    };
    uint32_t protection, flags;
    char path[];
} mmap_body;

typedef struct {
    uint64_t time_ns, id, stream_id;
} throttle_body;

typedef struct {
    uint64_t id, count;
} lost_body;

enum { MISC_MMAP_BUILD_ID = 1 << 14 };

/* The kernel lifts a throttle at the next timer tick, or, if the thread has gone to sleep, when
 * it next runs. Only the time up to the tick was lost. */
#define LONGEST_TICK_NS (10 * LP_MS)

struct lp_decoder {
    lp_writer *writer;
    lp_modules *modules;
    lp_tasks *tasks;
    lp_stacks *stacks;
    uint64_t start_ns, lost;
    GHashTable *throttled_since; /* stream ID -> time */
    lp_records *throttled;       /* LP_COUNT, with only throttled_ns */
    lp_records *sampled;         /* LP_COUNT, with the weight of the samples as the value */
    lp_regions *regions;         /* or NULL */
    lp_off_cpu *off_cpu;         /* or NULL */
    lp_jit *jit;                 /* NULL for a run that is over */
    lp_probes *probes;           /* or NULL */
    lp_kernel *kernel;           /* from its first sample */
    lp_loop_watch *loops;        /* or NULL */
    unsigned watched_event;
    uint64_t samples, threads_begun;
    gboolean paused, knows_kernel, follows_data;
};

lp_decoder *lp_decoder_new(lp_writer *writer, lp_modules *modules, uint64_t start_ns)
{
    lp_decoder *decoder = g_new(lp_decoder, 1);
    lp_jit *jit = lp_modules_are_local(modules) ? lp_jit_new(writer) : NULL;
    *decoder = (lp_decoder){.writer = writer,
                            .modules = modules,
                            .tasks = lp_tasks_new(writer),
                            .stacks = lp_stacks_new(writer, modules, jit),
                            .jit = jit,
                            .start_ns = start_ns,
                            .throttled_since = g_hash_table_new(NULL, NULL),
                            .throttled = lp_records_new(),
                            .sampled = lp_records_new()};
    return decoder;
}

void lp_decoder_free(lp_decoder *decoder)
{
    g_clear_pointer(&decoder->loops, lp_loop_watch_free);
    g_clear_pointer(&decoder->off_cpu, lp_off_cpu_free);
    lp_tasks_free(decoder->tasks);
    lp_stacks_free(decoder->stacks);
    g_clear_pointer(&decoder->jit, lp_jit_free);
    g_clear_pointer(&decoder->kernel, lp_kernel_close);
    g_hash_table_unref(decoder->throttled_since);
    lp_records_free(decoder->throttled);
    lp_records_free(decoder->sampled);
    g_free(decoder);
}

lp_tasks *lp_decoder_tasks(const lp_decoder *decoder)
{
    return decoder->tasks;
}

void lp_decoder_use_regions(lp_decoder *decoder, lp_regions *regions)
{
    decoder->regions = regions;
}

lp_off_cpu *lp_decoder_follow_blocks(lp_decoder *decoder, lp_off_cpu_options options)
{
    options.writer = decoder->writer;
    options.modules = decoder->modules;
    options.tasks = decoder->tasks;
    options.stacks = decoder->stacks;
    options.regions = decoder->regions;
    return decoder->off_cpu = lp_off_cpu_new(&options);
}

lp_places lp_decoder_places(const lp_decoder *decoder)
{
    return (lp_places){decoder->writer, decoder->modules, decoder->tasks, decoder->stacks,
                       decoder->jit};
}

void lp_decoder_use_probes(lp_decoder *decoder, lp_probes *probes)
{
    decoder->probes = probes;
}

void lp_decoder_use_kernel(lp_decoder *decoder, lp_kernel *kernel)
{
    decoder->kernel = kernel;
}

void lp_decoder_follow_data(lp_decoder *decoder)
{
    decoder->follows_data = TRUE;
}

lp_loop_watch *lp_decoder_watch_loops(lp_decoder *decoder, unsigned event)
{
    decoder->watched_event = event;
    decoder->loops = lp_loop_watch_new(decoder->writer, lp_modules_are_local(decoder->modules));
    return decoder->loops;
}

void lp_decoder_note_gap(lp_decoder *decoder)
{
    if (decoder->loops)
        lp_loop_watch_note_gap(decoder->loops);
}

void lp_decoder_pause(lp_decoder *decoder, gboolean paused, uint64_t now_ns)
{
    if (paused)
        lp_decoder_note_gap(decoder);
    if (decoder->paused && !paused)
        decoder->start_ns = MAX(decoder->start_ns, now_ns);
    decoder->paused = paused;
}

static gboolean is_measured(const lp_decoder *decoder, const lp_origin *origin, uint64_t time_ns)
{
    return origin->event >= 0 && time_ns >= decoder->start_ns && !decoder->paused;
}

/* perf lists the kernel's code as the mappings of this process. */
#define KERNEL_PID UINT32_MAX

/* The record of a mapping may have been lost, and the kernel writes none for mremap. */
static const lp_mapping *seek_mapping(lp_decoder *decoder, lp_thread *thread,
                                      const lp_raw_sample *sample, uint64_t address)
{
    enum { PAUSE_BETWEEN_LOOKS_NS = 20 * LP_MS };
    if (lp_thread_may_lack_mappings(thread, decoder->lost))
        lp_read_mappings(thread, (pid_t)sample->pid, decoder->modules, FALSE);
    else if (lp_thread_may_look_again(thread, sample->time_ns, PAUSE_BETWEEN_LOOKS_NS))
        lp_read_mapping_at(thread, (pid_t)sample->pid, decoder->modules, address);
    return lp_thread_mapping(thread, address);
}

/* `thread` is NULL for an address in the kernel. */
static lp_module *locate(lp_decoder *decoder, lp_thread *thread, const lp_raw_sample *sample,
                         uint64_t address, uint64_t *offset)
{
    if (!thread && !decoder->knows_kernel)
        return lp_modules_named(decoder->modules, LP_KERNEL_MODULE);
    const lp_mapping *mapping = lp_thread_mapping(
        thread ? thread : lp_tasks_thread(decoder->tasks, KERNEL_PID, KERNEL_PID), address);
    if (!mapping && thread && lp_modules_are_local(decoder->modules))
        mapping = seek_mapping(decoder, thread, sample, address);
    *offset = mapping && thread ? lp_code_offset(decoder->jit, thread, mapping, address) : 0;
    return mapping ? mapping->module : lp_modules_named(decoder->modules, "[unknown]");
}

static void add_weight(lp_decoder *decoder, const lp_origin *origin, uint64_t weight)
{
    lp_count_record key = {.event = origin->event, .core_kind = origin->core_kind};
    if (!lp_records_find(decoder->sampled, LP_COUNT, &key))
        lp_records_put(decoder->sampled, LP_COUNT, &key);

    ((lp_count_record *)lp_records_find(decoder->sampled, LP_COUNT, &key))->value += weight;
}

void lp_decoder_take_sample(lp_decoder *decoder, const lp_raw_sample *body, gboolean in_user,
                            const lp_origin *origin)
{
    if (!is_measured(decoder, origin, body->time_ns))
        return;
    lp_thread *thread = lp_tasks_thread(decoder->tasks, body->pid, body->tid);
    if (decoder->jit)
        lp_jit_set_time(decoder->jit, body->time_ns);

    uint64_t ip = body->ip;
    if (!in_user && origin->attr->exclude_kernel && body->registers) {
        ip = lp_sample_register(origin->attr, body, LP_USER_PC);
        in_user = TRUE;
    }
    uint64_t offset = 0;
    lp_module *module = locate(decoder, in_user ? thread : NULL, body, ip, &offset);
    if (!in_user && !origin->attr->exclude_kernel && lp_modules_are_local(decoder->modules)) {
        decoder->kernel = decoder->kernel ? decoder->kernel : lp_kernel_open(decoder->writer);
        offset = lp_kernel_offset(decoder->kernel, ip);
    }
    decoder->samples++;
    uint64_t region =
        decoder->regions ? lp_regions_label(decoder->regions, body->tid, body->time_ns) : 0;
    lp_sample sample = {
        .event = origin->event,
        .thread = lp_tasks_use(decoder->tasks, thread),
        .cpu = origin->cpu,
        .time_us = body->time_ns / 1000,
        .module = lp_modules_use(decoder->modules, module),
        .offset = offset,
        .weight = body->period ? body->period : origin->period,
        .region = region,
        .stack = lp_stacks_of_sample(decoder->stacks, thread, origin->attr, body, in_user),
    };
    add_weight(decoder, origin, sample.weight);
    if (decoder->probes && body->address)
        lp_probes_name_block(decoder->probes, body, &sample);
    if (decoder->follows_data)
        lp_data_describe(decoder->writer, decoder->modules, thread, body, &sample);

    if (!decoder->loops || sample.event != decoder->watched_event) {
        lp_writer_sample(decoder->writer, &sample);
        return;
    }

    lp_registers registers;
    gboolean has_registers =
        in_user && !body->is_repeated && lp_registers_of_sample(origin->attr, body, ip, &registers);
    lp_loop_watch_add(decoder->loops, &sample, body->time_ns, module,
                      has_registers ? &registers : NULL);
}

static void take_sample(lp_decoder *decoder, const struct perf_event_header *record,
                        const lp_origin *origin)
{
    lp_raw_sample raw;
    gboolean in_user = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
    if (origin->event >= 0 && lp_parse_sample(origin->attr, record, &raw))
        lp_decoder_take_sample(decoder, &raw, in_user, origin);
}

void lp_decoder_take_maps(lp_decoder *decoder, lp_stamp stamp, const char *lines)
{
    lp_thread *thread = lp_tasks_thread(decoder->tasks, stamp.pid, stamp.tid);
    lp_take_mappings(thread, (pid_t)stamp.pid, lines, decoder->modules, decoder->follows_data);
}

void lp_decoder_expect_unmapping(lp_decoder *decoder, lp_stamp stamp)
{
    if (decoder->probes)
        lp_probes_catch_up(decoder->probes, stamp);
}

static void take_mapping(lp_decoder *decoder, const struct perf_event_header *record)
{
    const mmap_body *body = (const void *)(record + 1);
    gboolean is_old = record->type == PERF_RECORD_MMAP; /* its path follows the offset */
    gboolean has_id = !is_old && record->misc & MISC_MMAP_BUILD_ID;
    g_autofree char *build_id =
        has_id ? lp_hex(body->build_id, MIN(body->build_id_size, sizeof body->build_id)) : NULL;
    lp_mapped_file file = {.path = is_old ? (const char *)(&body->offset + 1) : body->path,
                           .build_id = build_id,
                           .inode = is_old || has_id ? 0 : body->inode,
                           .pid = (pid_t)body->pid,
                           .start = body->start,
                           .offset = body->offset};
    gboolean in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    decoder->knows_kernel |= in_kernel;
    /* For the vDSO the offset is 0, and for anonymous memory the address. */
    lp_mapping mapping = {.start = body->start,
                          .end = body->start + MIN(body->length, UINT64_MAX - body->start),
                          .offset = body->offset};
    if (mapping.start == mapping.end)
        return;
    file.end = mapping.end;

    lp_thread *thread = lp_tasks_thread(decoder->tasks, in_kernel ? KERNEL_PID : body->pid,
                                        in_kernel ? KERNEL_PID : body->tid);
    if (in_kernel) {
        mapping.module = lp_modules_in_kernel(decoder->modules, file.path);
        lp_thread_map(thread, &mapping);
    } else if (!(record->misc & PERF_RECORD_MISC_MMAP_DATA)) {
        const lp_mapping *next =
            lp_layer_from(lp_thread_layer(thread, LP_LAYER_CODE), mapping.start);
        if (decoder->probes && next && next->start < mapping.end)
            lp_probes_catch_up(decoder->probes, lp_record_stamp(record));
        lp_thread_note_binary(thread, file.path);
        lp_map_code(thread, decoder->modules, &file, &mapping);
    }

    if (decoder->follows_data && !in_kernel)
        lp_data_map(thread, file.path, &mapping);
}

static void take_throttle(lp_decoder *decoder, const throttle_body *body, gboolean begins,
                          const lp_origin *origin)
{
    void *stream = GSIZE_TO_POINTER(body->stream_id);
    uint64_t since_ns = GPOINTER_TO_SIZE(g_hash_table_lookup(decoder->throttled_since, stream));
    if (!is_measured(decoder, origin, body->time_ns) || (!begins && !since_ns))
        return;
    if (begins)
        g_hash_table_insert(decoder->throttled_since, stream, GSIZE_TO_POINTER(body->time_ns));
    else
        g_hash_table_remove(decoder->throttled_since, stream);
    /* A throttle that never ends has no length, but must still show. */
    uint64_t more_ns = begins ? 1 : MIN(body->time_ns - since_ns, LONGEST_TICK_NS);
    uint64_t before_ns = lp_decoder_throttled_ns(decoder, origin->event, origin->core_kind);
    lp_records_put(decoder->throttled, LP_COUNT,
                   &(lp_count_record){.event = origin->event,
                                      .core_kind = origin->core_kind,
                                      .throttled_ns = before_ns + more_ns});
}

static void take_task(lp_decoder *decoder, const struct perf_event_header *record)
{
    gboolean execs = record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;
    if (!lp_modules_are_local(decoder->modules) || !(execs || record->type == PERF_RECORD_EXIT)) {
        lp_tasks_take(decoder->tasks, record);
        return;
    }
    lp_stamp stamp = lp_record_stamp(record);
    if (decoder->regions)
        lp_regions_end_thread(decoder->regions, stamp.tid, stamp.time_ns);
    if (decoder->probes)
        lp_probes_end_thread(decoder->probes, stamp);
    lp_tasks_take(decoder->tasks, record);
    if (!execs && lp_tasks_have(decoder->tasks, stamp.pid))
        return;
    lp_jit_end_process(decoder->jit, stamp.pid);
    if (decoder->probes)
        lp_probes_end_process(decoder->probes, stamp,
                              execs ? (const char *)(record + 1) + 8 : NULL);
}

void lp_decoder_take(lp_decoder *decoder, const struct perf_event_header *record,
                     const lp_origin *origin)
{
    const void *body = record + 1;
    if (decoder->off_cpu)
        lp_off_cpu_take(decoder->off_cpu, record, origin->cpu);
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        take_sample(decoder, record, origin);
        break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        take_mapping(decoder, record);
        break;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        take_throttle(decoder, body, record->type == PERF_RECORD_THROTTLE, origin);
        lp_decoder_note_gap(decoder);
        break;
    case PERF_RECORD_LOST:
        decoder->lost += ((const lost_body *)body)->count;
        lp_decoder_note_gap(decoder);
        break;
    case PERF_RECORD_LOST_SAMPLES: /* dropped by the PMU; the count comes first */
        decoder->lost += *(const uint64_t *)body;
        lp_decoder_note_gap(decoder);
        break;
    default:
        decoder->threads_begun += record->type == PERF_RECORD_FORK && !decoder->paused;
        take_task(decoder, record);
    }
}

uint64_t lp_decoder_samples(const lp_decoder *decoder)
{
    return decoder->samples;
}

uint64_t lp_decoder_lost(const lp_decoder *decoder)
{
    return decoder->lost;
}

uint64_t lp_decoder_throttled_ns(const lp_decoder *decoder, unsigned event, unsigned core_kind)
{
    const lp_count_record *sum = lp_records_find(
        decoder->throttled, LP_COUNT, &(lp_count_record){.event = event, .core_kind = core_kind});
    return sum ? sum->throttled_ns : 0;
}

uint64_t lp_decoder_sampled_weight(const lp_decoder *decoder, unsigned event, unsigned core_kind)
{
    const lp_count_record *sum = lp_records_find(
        decoder->sampled, LP_COUNT, &(lp_count_record){.event = event, .core_kind = core_kind});
    return sum ? sum->value : 0;
}

uint64_t lp_decoder_threads_begun(const lp_decoder *decoder)
{
    return decoder->threads_begun;
}

unsigned lp_decoder_processes(const lp_decoder *decoder, GString *names)
{
    return lp_tasks_processes(decoder->tasks, names);
}
