/* What the kernel is asked to put in its records, and where. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdint.h>

/* A fixed period is left out: on software events asking for it makes every event a sample. */
#define LP_SAMPLE_TYPE                                                                             \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/* What a sample can say of an access. Older headers lack the name of the weight's newer form. */
#define LP_SAMPLE_WEIGHT_STRUCT (1 << 24)
#define LP_DATA_FIELDS                                                                             \
    (PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | LP_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC)

/* A user-mode event's interrupt can arrive once the kernel has been entered. Such a sample is
 * placed by the user's program counter. */
#if defined(__x86_64__)
#define LP_USER_PC 8
#else
#define LP_USER_PC 32 /* AArch64 */
#endif

typedef struct {
    uint32_t pid, tid;
    uint64_t time_ns, id;
} lp_stamp;

/* The event as it follows a program from its exec, with records of LP_SAMPLE_TYPE. */
struct perf_event_attr lp_following(struct perf_event_attr attr);

/* What every record of such an event carries, whatever fields follow those of LP_SAMPLE_TYPE. */
lp_stamp lp_record_stamp(const struct perf_event_header *record);

/* A sample's fields. Those that its event did not ask for are 0 or NULL. */
typedef struct {
    uint64_t id, ip, time_ns, period;
    uint32_t pid, tid, cpu;
    uint64_t address, latency, data_source;
    const uint64_t *chain; /* with the kernel's PERF_CONTEXT_ markers */
    uint64_t chain_length;
    const uint64_t *registers; /* of user mode, in the order of the event's mask */
    const uint8_t *stack;
    uint64_t stack_bytes;
    gboolean is_repeated; /* an earlier sample that stands for further time */
} lp_raw_sample;

/* For any event's layout. FALSE if the record is too short for it. */
gboolean lp_parse_sample(const struct perf_event_attr *attr, const struct perf_event_header *record,
                         lp_raw_sample *sample);

/* A user-mode register by its number in asm/perf_regs.h; 0 if the sample lacks it. */
uint64_t lp_sample_register(const struct perf_event_attr *attr, const lp_raw_sample *sample,
                            unsigned number);

/* Where the interrupt found the program in user mode, which for a precise sample is later than its
 * address. Only the call chain tells; 0 without one. */
uint64_t lp_sample_interrupted_at(const lp_raw_sample *sample);

/* The ID of any record's event, and the time of any record but a sample; 0 if it has none. */
uint64_t lp_record_id(const struct perf_event_attr *attr, const struct perf_event_header *record);
uint64_t lp_record_time(const struct perf_event_attr *attr, const struct perf_event_header *record);

#define LP_DEFAULT_STACK_BYTES (16 << 10)
#define LP_MOST_STACK_BYTES (60 << 10) /* a record's size has 16 bits */

typedef enum { LP_NO_STACKS, LP_UNWIND_DWARF, LP_UNWIND_FP } lp_unwinding;
