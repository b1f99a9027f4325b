#include "sampling/record/off_cpu.h"

#include "sampling/record/mpi_helper.h"
#include "sampling/record/sleeper.h"
#include "topology/process.h"

enum { MISC_SWITCH_OUT_PREEMPT = 1 << 14 }; /* since Linux 4.17 */

/* The rings must be emptied in time, however many threads have just gone to sleep. */
enum { MOST_LOOKS = 128, MOST_LIBC_FRAMES = 32 };

/* Time is written in pieces of a power of ten, at most so many of which have passed. */
enum { MOST_PIECES = 2000 };
#define SHORTEST_PIECE_NS (10 * LP_MS)

typedef struct {
    uint64_t module, offset, stack;
} place;

typedef struct {
    uint32_t pid, tid;
    lp_sample block;    /* its thread, CPU and region */
    uint64_t since_ns;  /* the part of the block that is not charged yet; 0 while it runs */
    uint64_t looked_ns; /* when a look at this block ended, or 0 */
    gboolean is_placed; /* by that look, which holds only if the block outlasts it */
    gboolean is_judged, is_helper; /* of an MPI library, so that its blocks do not count */
    place place;
    GArray *sums; /* of lp_sample: the places of one piece */
    uint64_t piece_end_ns;
} sleeper;

struct lp_off_cpu {
    lp_off_cpu_options options;
    GHashTable *sleepers; /* by tid */
    uint8_t *buffer;
    gboolean paused, has_lost;
    uint64_t written_ns;
};

static void free_sleeper(void *data)
{
    g_array_unref(((sleeper *)data)->sums);
    g_free(data);
}

lp_off_cpu *lp_off_cpu_new(const lp_off_cpu_options *options)
{
    lp_off_cpu *off = g_new0(lp_off_cpu, 1);
    off->options = *options;
    off->sleepers = g_hash_table_new_full(NULL, NULL, NULL, free_sleeper);
    off->buffer = g_malloc(options->stack_bytes);
    lp_writer_put(options->writer, LP_EVENT,
                  &(lp_event_record){.id = options->event,
                                     .name = "off_cpu_ns",
                                     .column = "off_cpu_ns",
                                     .unit = "ns",
                                     .aggregation = "sum",
                                     .source = LP_EXACT});
    lp_writer_note(options->writer, LP_ON_SAMPLES, LP_REMARK,
                   "Blocked time comes from context switches. Its place is read from the stack of "
                   "a thread that is found asleep, and is the call into the C library.");
    return off;
}

void lp_off_cpu_free(lp_off_cpu *off)
{
    g_hash_table_unref(off->sleepers);
    g_free(off->buffer);
    g_free(off);
}

static void write_piece(lp_off_cpu *off, sleeper *s)
{
    for (unsigned i = 0; i < s->sums->len; i++) {
        const lp_sample *sum = &g_array_index(s->sums, lp_sample, i);
        off->written_ns += sum->weight;
        lp_writer_sample(off->options.writer, sum);
    }
    g_array_set_size(s->sums, 0);
}

static uint64_t piece_end_ns(const lp_off_cpu *off, uint64_t time_ns)
{
    /* Reports count whole microseconds from the start. */
    uint64_t start_ns = off->options.start_ns / 1000 * 1000, piece_ns = SHORTEST_PIECE_NS;
    while ((time_ns - start_ns) / piece_ns >= MOST_PIECES)
        piece_ns *= 10;
    return start_ns + ((time_ns - start_ns) / piece_ns + 1) * piece_ns;
}

static void add(sleeper *s, place at, uint64_t from_ns, uint64_t length_ns)
{
    for (unsigned i = 0; i < s->sums->len; i++) {
        lp_sample *sum = &g_array_index(s->sums, lp_sample, i);
        if (sum->module == at.module && sum->offset == at.offset && sum->stack == at.stack &&
            sum->region == s->block.region && sum->cpu == s->block.cpu) {
            sum->weight += length_ns;
            return;
        }
    }
    lp_sample sum = s->block;
    sum.module = at.module;
    sum.offset = at.offset;
    sum.stack = at.stack;
    sum.time_us = from_ns / 1000;
    sum.weight = length_ns;
    g_array_append_val(s->sums, sum);
}

static place unseen(const lp_off_cpu *off)
{
    lp_modules *modules = off->options.modules;
    return (place){.module = lp_modules_use(modules, lp_modules_named(modules, "[unseen block]")),
                   .stack = off->options.with_stacks ? LP_STACK_WHOLE : 0};
}

/* The thread is known to have been blocked until then. */
static void charge(lp_off_cpu *off, sleeper *s, uint64_t until_ns)
{
    if (!s->since_ns || until_ns <= s->since_ns)
        return;
    uint64_t from_ns = MAX(s->since_ns, off->options.start_ns + off->options.delay_ns);
    s->since_ns = until_ns;
    if (off->paused || s->is_helper || from_ns >= until_ns)
        return;
    gboolean is_placed = s->is_placed && s->looked_ns <= until_ns;
    place at = is_placed ? s->place : unseen(off);
    for (; from_ns < until_ns; from_ns = s->piece_end_ns) {
        if (from_ns >= s->piece_end_ns) {
            write_piece(off, s);
            s->piece_end_ns = piece_end_ns(off, from_ns);
        }
        add(s, at, from_ns, MIN(until_ns, s->piece_end_ns) - from_ns);
    }
}

static void begin_block(lp_off_cpu *off, sleeper *s, lp_stamp stamp, uint64_t cpu)
{
    const lp_off_cpu_options *o = &off->options;
    if (!s) {
        s = g_new0(sleeper, 1);
        s->sums = g_array_new(FALSE, FALSE, sizeof(lp_sample));
        g_hash_table_insert(off->sleepers, GUINT_TO_POINTER(stamp.tid), s);
    }
    s->pid = stamp.pid;
    s->tid = stamp.tid;
    s->block = (lp_sample){
        .event = o->event,
        .thread = lp_tasks_use(o->tasks, lp_tasks_thread(o->tasks, stamp.pid, stamp.tid)),
        .cpu = cpu,
        .region = o->regions ? lp_regions_label(o->regions, stamp.tid, stamp.time_ns) : 0};
    s->since_ns = stamp.time_ns;
    s->looked_ns = 0;
    s->is_placed = FALSE;
}

void lp_off_cpu_adopt(lp_off_cpu *off, pid_t pid, pid_t tid)
{
    lp_process_stat stat = lp_thread_stat_of(pid, tid);
    if (stat.state && strchr("SDTt", stat.state))
        begin_block(off, NULL, (lp_stamp){.pid = pid, .tid = tid, .time_ns = off->options.start_ns},
                    stat.cpu);
}

/* Any of the threads may have woken up unnoticed. */
static void forget_blocks(lp_off_cpu *off)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, off->sleepers);
    for (void *s; g_hash_table_iter_next(&all, NULL, &s);)
        ((sleeper *)s)->since_ns = 0;
    if (!off->has_lost)
        lp_writer_note(off->options.writer, LP_ON_SAMPLES, LP_CAUTION,
                       "Records of context switches were lost, so off_cpu_ns is a lower bound.");
    off->has_lost = TRUE;
}

void lp_off_cpu_take(lp_off_cpu *off, const struct perf_event_header *record, uint64_t cpu)
{
    if (record->type == PERF_RECORD_LOST)
        forget_blocks(off);
    if (record->type != PERF_RECORD_SWITCH && record->type != PERF_RECORD_EXIT)
        return;
    lp_stamp stamp = lp_record_stamp(record);
    sleeper *s = g_hash_table_lookup(off->sleepers, GUINT_TO_POINTER(stamp.tid));
    if (record->type == PERF_RECORD_EXIT) {
        if (s)
            write_piece(off, s);
        g_hash_table_remove(off->sleepers, GUINT_TO_POINTER(stamp.tid));
    } else if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
        if (!(record->misc & MISC_SWITCH_OUT_PREEMPT))
            begin_block(off, s, stamp, cpu);
    } else if (s) {
        charge(off, s, stamp.time_ns);
        s->since_ns = 0;
    }
}

/* The innermost frame outside the C library, or else the last that can be reached. */
static gboolean find_place(const lp_off_cpu *off, const sleeper *s, lp_frame_state *state,
                           place *found)
{
    const lp_off_cpu_options *o = &off->options;
    const lp_thread *thread = lp_tasks_thread(o->tasks, s->pid, s->tid);
    for (unsigned depth = 0;; depth++) {
        uint64_t address = state->registers[state->architecture->pc] - !state->is_exact;
        const lp_mapping *mapping = lp_thread_mapping(thread, address);
        if (!mapping)
            return FALSE;
        uint64_t offset = address - mapping->start + mapping->offset;
        lp_unwinder *unwinder = depth < MOST_LIBC_FRAMES && (lp_module_is_libc(mapping->module) ||
                                                             lp_module_is_probes(mapping->module))
                                    ? lp_module_unwinder(mapping->module)
                                    : NULL;
        lp_frame_state caller = *state;
        if (!unwinder || lp_unwind_step(unwinder, offset, &caller) != LP_STEP_TAKEN) {
            *found =
                (place){lp_modules_use(o->modules, mapping->module), offset,
                        o->with_stacks ? lp_stacks_unwind(o->stacks, thread, state, FALSE) : 0};
            return TRUE;
        }
        *state = caller;
    }
}

static void look(const lp_off_cpu *off, sleeper *s)
{
    lp_frame_state state;
    gboolean is_read = lp_read_sleeper((pid_t)s->pid, (pid_t)s->tid, off->buffer,
                                       off->options.stack_bytes, &state);
    s->looked_ns = lp_now_ns();
    if (is_read && !s->is_judged && s->tid != s->pid) {
        s->is_judged = TRUE;
        const lp_thread *thread = lp_tasks_thread(off->options.tasks, s->pid, s->tid);
        gboolean is_in_epoll = lp_sleeps_in_epoll((pid_t)s->pid, (pid_t)s->tid);
        s->is_helper = lp_is_mpi_helper(thread, state, is_in_epoll);
        if (s->is_helper)
            g_array_set_size(s->sums, 0);
    }
    s->is_placed = is_read && find_place(off, s, &state, &s->place);
}

void lp_off_cpu_settle(lp_off_cpu *off, uint64_t now_ns, gboolean paused)
{
    unsigned looks = 0;
    GHashTableIter all;
    g_hash_table_iter_init(&all, off->sleepers);
    for (void *value; g_hash_table_iter_next(&all, NULL, &value);) {
        sleeper *s = value;
        /* A block that has not been looked at may yet get a place. */
        if (s->looked_ns || paused != off->paused)
            charge(off, s, now_ns);
        if (s->since_ns && !s->looked_ns && !s->is_helper && !paused && looks++ < MOST_LOOKS)
            look(off, s);
        if (now_ns >= s->piece_end_ns)
            write_piece(off, s);
    }
    off->paused = paused;
}

void lp_off_cpu_write(lp_off_cpu *off, uint64_t now_ns, gboolean last)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, off->sleepers);
    for (void *s; last && g_hash_table_iter_next(&all, NULL, &s);) {
        charge(off, s, now_ns);
        write_piece(off, s);
    }
    lp_writer_put(off->options.writer, LP_COUNT,
                  &(lp_count_record){.event = off->options.event, .value = off->written_ns});
}
