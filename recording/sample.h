/* A weight of an event at a place. Samples are stored by column, so a new field costs old sources
 * nothing. Its row here is all that the writer, the reader, merging and grouping need. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* What a field's number is. */
typedef enum {
    LP_HOLDS_NUMBER,
    LP_HOLDS_SERIES, /* a number close to the sample's before; their difference is stored */
    LP_HOLDS_THREAD, /* the ID of a record of that kind, like the next three */
    LP_HOLDS_MODULE,
    LP_HOLDS_LABEL, /* 0 for none */
    LP_HOLDS_FRAME,
} lp_field_content;

/* FIELD(name, its tag in the file, content). A released tag never changes. */
// clang-format off
#define LP_SAMPLE_FIELDS(FIELD) \
    FIELD(event,         1, LP_HOLDS_NUMBER) \
    FIELD(thread,        2, LP_HOLDS_THREAD) \
    FIELD(cpu,           3, LP_HOLDS_NUMBER) \
    FIELD(time_us,       4, LP_HOLDS_SERIES) \
    FIELD(module,        5, LP_HOLDS_MODULE) \
    FIELD(offset,        6, LP_HOLDS_NUMBER) /* in the module's file */ \
    FIELD(weight,        7, LP_HOLDS_SERIES) \
    FIELD(merged,        8, LP_HOLDS_NUMBER) /* how many more thinning has folded into it */ \
    FIELD(region,        9, LP_HOLDS_LABEL) \
    FIELD(stack,        19, LP_HOLDS_FRAME)  /* its caller, an LP_STACK_ number, or 0 for none */ \
    FIELD(repeat,       10, LP_HOLDS_NUMBER) \
    FIELD(running_ns,   11, LP_HOLDS_NUMBER) /* of a counted event, as in lp_count_record */ \
    FIELD(task_ns,      12, LP_HOLDS_NUMBER) /* likewise */ \
    FIELD(copies,       13, LP_HOLDS_NUMBER) /* how many more were the same but for their time */ \
    FIELD(data,         14, LP_HOLDS_LABEL)  /* the memory that was touched; or else */ \
    FIELD(data_module,  15, LP_HOLDS_MODULE) /* a binary, and the ELF address in it; with */ \
    FIELD(data_address, 16, LP_HOLDS_NUMBER) /* both, the offset of the call that allocated it */ \
    FIELD(level,        17, LP_HOLDS_LABEL)  /* what served the access */ \
    FIELD(latency,      18, LP_HOLDS_NUMBER) /* in cycles, or 0 */ \
    FIELD(path,         20, LP_HOLDS_LABEL)  /* the file that was read or written */ \
    FIELD(mpi_call,     25, LP_HOLDS_LABEL) \
    FIELD(peer_from_1,  26, LP_HOLDS_NUMBER) /* a rank of the world; 0 for none */ \
    FIELD(size_from_1,  27, LP_HOLDS_NUMBER) /* a message's bytes, up to a power of 2; likewise */ \
    FIELD(loop_extent,  21, LP_HOLDS_NUMBER) /* these three: recording/loop_reading.h */ \
    FIELD(loop_advance, 22, LP_HOLDS_NUMBER) \
    FIELD(loop_step,    23, LP_HOLDS_NUMBER)
// clang-format on

#define LP_DECLARE_FIELD(name, tag, content) uint64_t name;
typedef struct {
    LP_SAMPLE_FIELDS(LP_DECLARE_FIELD)
} lp_sample;
#undef LP_DECLARE_FIELD

#define LP_SAMPLE_FIELD_COUNT (sizeof(lp_sample) / sizeof(uint64_t))
#define LP_SAMPLE_FIELD_INDEX(name) (offsetof(lp_sample, name) / sizeof(uint64_t))

typedef struct {
    uint64_t tag;
    lp_field_content content;
} lp_sample_field;

/* By index. */
extern const lp_sample_field lp_sample_fields[LP_SAMPLE_FIELD_COUNT];

static inline uint64_t *lp_sample_cell(const lp_sample *sample, size_t index)
{
    return (uint64_t *)((char *)sample + index * sizeof(uint64_t));
}
