/* What the kernel is asked to put in its records, and where. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

/* A fixed period is left out: on software events asking for it makes every event a sample. */
#define LP_SAMPLE_TYPE                                                                             \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/* A user-mode event's interrupt can arrive once the kernel has been entered. Such a sample is
 * placed by the user's program counter, if that register follows the fields above. */
#if defined(__x86_64__)
#define LP_USER_PC_MASK (UINT64_C(1) << 8)
#elif defined(__aarch64__)
#define LP_USER_PC_MASK (UINT64_C(1) << 32)
#else
#define LP_USER_PC_MASK 0
#endif

typedef struct {
    uint32_t pid, tid;
    uint64_t time_ns, id;
} lp_stamp;

/* The event as it follows a program from its exec, with records of LP_SAMPLE_TYPE. */
struct perf_event_attr lp_following(struct perf_event_attr attr);

/* What every record carries, wherever its type has it. */
lp_stamp lp_record_stamp(const struct perf_event_header *record);

typedef struct {
    uint64_t id, ip;
    uint32_t pid, tid;
    uint64_t time_ns;
    uint64_t register_abi, user_pc; /* only with LP_USER_PC_MASK */
} lp_sample_body;
