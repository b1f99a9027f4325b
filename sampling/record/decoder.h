/* Turns the kernel's perf records, given in the order of their times, into a recording's. */
#pragma once

#include "sampling/loops/loop_watch.h"
#include "sampling/probes/probes.h"
#include "sampling/process/kallsyms.h"
#include "sampling/record/off_cpu.h"

typedef struct {
    int event; /* -1 for a record that belongs to none */
    uint64_t period;
    uint64_t cpu;
    unsigned core_kind;
    const struct perf_event_attr *attr; /* of the event: says what its samples hold */
} lp_origin;

typedef struct lp_decoder lp_decoder;

/* Samples before `start_ns` are dropped. */
lp_decoder *lp_decoder_new(lp_writer *writer, lp_modules *modules, uint64_t start_ns);
void lp_decoder_free(lp_decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_decoder, lp_decoder_free)

lp_tasks *lp_decoder_tasks(const lp_decoder *decoder);

/* Gives samples their regions, and tells those of threads that end. */
void lp_decoder_use_regions(lp_decoder *decoder, lp_regions *regions);

/* Follows context switches from now on. It fills in the options up to `regions`, and owns the
 * result. */
lp_off_cpu *lp_decoder_follow_blocks(lp_decoder *decoder, lp_off_cpu_options options);

lp_places lp_decoder_places(const lp_decoder *decoder);

/* Tells the probes of threads and code before those are gone, and asks them to name data. */
void lp_decoder_use_probes(lp_decoder *decoder, lp_probes *probes);

/* Takes over the kernel's names, which it would else read at the first sample that needs them. */
void lp_decoder_use_kernel(lp_decoder *decoder, lp_kernel *kernel);

/* Follows all mappings from now on, and gives samples the data that they touched. */
void lp_decoder_follow_data(lp_decoder *decoder);

/* Sends the samples of one event through a watch from now on, and owns that. A chunk lacks
 * those that the caller has not had it release. */
lp_loop_watch *lp_decoder_watch_loops(lp_decoder *decoder, unsigned event);

/* Says that samples may be missing before the next ones, though no record tells of it. */
void lp_decoder_note_gap(lp_decoder *decoder);

/* Drops the samples from this moment on, or stops that. All before it must have been taken. */
void lp_decoder_pause(lp_decoder *decoder, gboolean paused, uint64_t now_ns);

void lp_decoder_take(lp_decoder *decoder, const struct perf_event_header *record,
                     const lp_origin *origin);

/* For what comes by another way than the kernel's records. `lines` are of /proc/PID/maps. */
void lp_decoder_take_sample(lp_decoder *decoder, const lp_raw_sample *body, gboolean in_user,
                            const lp_origin *origin);
void lp_decoder_take_maps(lp_decoder *decoder, lp_stamp stamp, const char *lines);
void lp_decoder_expect_unmapping(lp_decoder *decoder, lp_stamp stamp);

uint64_t lp_decoder_samples(const lp_decoder *decoder);

/* The records that the kernel has said it dropped. */
uint64_t lp_decoder_lost(const lp_decoder *decoder);

uint64_t lp_decoder_throttled_ns(const lp_decoder *decoder, unsigned event, unsigned core_kind);
uint64_t lp_decoder_sampled_weight(const lp_decoder *decoder, unsigned event, unsigned core_kind);
uint64_t lp_decoder_threads_begun(const lp_decoder *decoder);

/* How many of the program's processes have not ended. Appends the names of a few. */
unsigned lp_decoder_processes(const lp_decoder *decoder, GString *names);
