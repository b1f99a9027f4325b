#include "sampling/base/sample_layout.h"

#include "counters/pmu/perf.h"

#include "base/cursor.h"
#include <time.h>

struct perf_event_attr lp_following(struct perf_event_attr attr)
{
    attr.inherit = attr.enable_on_exec = attr.sample_id_all = attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;
    attr.sample_type = LP_SAMPLE_TYPE;
    return attr;
}

lp_stamp lp_record_stamp(const struct perf_event_header *record)
{
    if (record->type != PERF_RECORD_SAMPLE)
        return ((const lp_stamp *)((const char *)record + record->size))[-1];
    const struct {
        uint64_t id, ip;
        uint32_t pid, tid;
        uint64_t time_ns;
    } *sample = (const void *)(record + 1);
    return (lp_stamp){sample->pid, sample->tid, sample->time_ns, sample->id};
}

/* Older headers lack these names. */
enum { BRANCH_HW_INDEX = 1 << 17, BRANCH_COUNTERS = 1 << 19 };

typedef struct {
    lp_cursor bytes;
    uint64_t type;
} fields;

/* NULL if the record is too short. */
static const void *take(fields *f, uint64_t count, size_t size)
{
    if (count > f->bytes.left / size)
        lp_cursor_fail(&f->bytes);
    return f->bytes.failed ? NULL : lp_cursor_take(&f->bytes, count * size).at;
}

/* 0 unless the event has one of these PERF_SAMPLE_ bits. */
static uint64_t word(fields *f, uint64_t bits)
{
    uint64_t value = 0;
    if (f->type & bits)
        lp_cursor_copy(&f->bytes, &value, sizeof value);
    return value;
}

static uint32_t half(uint64_t both, unsigned which)
{
    return ((union {
               uint64_t word;
               uint32_t halves[2];
           }){both})
        .halves[which];
}

static void skip_readings(fields *f, uint64_t format)
{
    uint64_t count = format & PERF_FORMAT_GROUP ? word(f, PERF_SAMPLE_READ) : 1;
    take(f,
         !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) + !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING),
         8);
    take(f, count,
         8 * (size_t)(1 + !!(format & PERF_FORMAT_ID) + !!(format & LP_PERF_FORMAT_LOST)));
}

static void skip_raw_data(fields *f)
{
    uint32_t size = 0;
    lp_cursor_copy(&f->bytes, &size, sizeof size);
    take(f, ((uint64_t)size + 4 + 7) / 8 * 8 - 4, 1);
}

static void skip_branches(fields *f, uint64_t type)
{
    uint64_t count = word(f, PERF_SAMPLE_BRANCH_STACK);
    take(f, !!(type & BRANCH_HW_INDEX), 8);
    take(f, count, type & BRANCH_COUNTERS ? 32 : 24);
}

static void take_user_state(fields *f, const struct perf_event_attr *attr, lp_raw_sample *sample)
{
    uint64_t abi = word(f, PERF_SAMPLE_REGS_USER);
    if (abi != PERF_SAMPLE_REGS_ABI_NONE)
        sample->registers = take(f, __builtin_popcountll(attr->sample_regs_user), 8);
    uint64_t room = word(f, PERF_SAMPLE_STACK_USER);
    if (!room)
        return;
    sample->stack = take(f, room, 1);
    uint64_t used = word(f, PERF_SAMPLE_STACK_USER);
    sample->stack_bytes = MIN(used, room);
}

gboolean lp_parse_sample(const struct perf_event_attr *attr, const struct perf_event_header *record,
                         lp_raw_sample *sample)
{
    lp_cursor whole = {.at = (const uint8_t *)record, .left = MAX(record->size, sizeof *record)};
    fields f = {lp_cursor_from(whole, sizeof *record), attr->sample_type};

    *sample = (lp_raw_sample){.id = word(&f, PERF_SAMPLE_IDENTIFIER)};
    sample->ip = word(&f, PERF_SAMPLE_IP);
    uint64_t task = word(&f, PERF_SAMPLE_TID);
    sample->pid = half(task, 0);
    sample->tid = half(task, 1);
    sample->time_ns = word(&f, PERF_SAMPLE_TIME);
    sample->address = word(&f, PERF_SAMPLE_ADDR);
    sample->id |= word(&f, PERF_SAMPLE_ID);
    word(&f, PERF_SAMPLE_STREAM_ID);
    sample->cpu = half(word(&f, PERF_SAMPLE_CPU), 0);
    sample->period = word(&f, PERF_SAMPLE_PERIOD);
    if (f.type & PERF_SAMPLE_READ)
        skip_readings(&f, attr->read_format);
    sample->chain_length = word(&f, PERF_SAMPLE_CALLCHAIN);
    sample->chain = sample->chain_length ? take(&f, sample->chain_length, 8) : NULL;
    if (f.type & PERF_SAMPLE_RAW)
        skip_raw_data(&f);
    if (f.type & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(&f, attr->branch_sample_type);
    take_user_state(&f, attr, sample);
    sample->latency = word(&f, PERF_SAMPLE_WEIGHT | LP_SAMPLE_WEIGHT_STRUCT);
    if (f.type & LP_SAMPLE_WEIGHT_STRUCT) /* the upper half has other latencies */
        sample->latency &= UINT32_MAX;
    sample->data_source = word(&f, PERF_SAMPLE_DATA_SRC);
    return !f.bytes.failed;
}

uint64_t lp_sample_register(const struct perf_event_attr *attr, const lp_raw_sample *sample,
                            unsigned number)
{
    uint64_t bit = UINT64_C(1) << number;
    return sample->registers && attr->sample_regs_user & bit
               ? sample->registers[__builtin_popcountll(attr->sample_regs_user & (bit - 1))]
               : 0;
}

uint64_t lp_sample_interrupted_at(const lp_raw_sample *sample)
{
    for (uint64_t i = 0; sample->chain && i + 1 < sample->chain_length; i++)
        if (sample->chain[i] == (uint64_t)PERF_CONTEXT_USER)
            return sample->chain[i + 1];
    return 0;
}

/* A record's word by its number, which counts from the end if it is negative. */
static uint64_t word_at(const struct perf_event_header *record, int number)
{
    int words = record->size / 8 - 1, index = number < 0 ? words + number : number;
    return index >= 0 && index < words ? ((const uint64_t *)(record + 1))[index] : 0;
}

static int count_of(const struct perf_event_attr *attr, uint64_t bits)
{
    return __builtin_popcountll(attr->sample_type & bits);
}

#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

uint64_t lp_record_id(const struct perf_event_attr *attr, const struct perf_event_header *record)
{
    gboolean is_sample = record->type == PERF_RECORD_SAMPLE;
    if (!count_of(attr, PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER) ||
        !(is_sample || attr->sample_id_all))
        return 0;
    if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
        return word_at(record, is_sample ? 0 : -1);
    return word_at(record, is_sample ? count_of(attr, PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                                          PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
                                     : -1 - count_of(attr, AFTER_ID));
}

uint64_t lp_record_time(const struct perf_event_attr *attr, const struct perf_event_header *record)
{
    return attr->sample_id_all && attr->sample_type & PERF_SAMPLE_TIME
               ? word_at(record, -1 - count_of(attr, PERF_SAMPLE_ID | AFTER_ID))
               : 0;
}
