/* Turns the kernel's perf records, given in the order of their times, into a recording's. */
#pragma once

#include "sampling/regions.h"

#include <linux/perf_event.h>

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
    int event; /* -1 for a record that belongs to none */
    uint64_t period;
    unsigned cpu, core_kind;
} lp_origin;

typedef struct lp_decoder lp_decoder;

/* Samples before `start_ns` are dropped. */
lp_decoder *lp_decoder_new(lp_writer *writer, lp_modules *modules, uint64_t start_ns);
void lp_decoder_free(lp_decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_decoder, lp_decoder_free)

lp_tasks *lp_decoder_tasks(const lp_decoder *decoder);

/* Gives samples their regions, and tells those of threads that end. */
void lp_decoder_use_regions(lp_decoder *decoder, lp_regions *regions);

/* Drops the samples from this moment on, or stops that. All before it must have been taken. */
void lp_decoder_pause(lp_decoder *decoder, gboolean paused, uint64_t now_ns);

void lp_decoder_take(lp_decoder *decoder, const struct perf_event_header *record,
                     const lp_origin *origin);

/* The records that the kernel has said it dropped. */
uint64_t lp_decoder_lost(const lp_decoder *decoder);

uint64_t lp_decoder_throttled_ns(const lp_decoder *decoder, unsigned event, unsigned core_kind);

/* How many of the program's processes have not ended. */
unsigned lp_decoder_processes(const lp_decoder *decoder);
