#include "sampling/recorder.h"

#include "sampling/clock.h"
#include "sampling/sampler.h"

/* A binary must be opened before it is deleted, which short runs do soonest. */
#define SHORTEST_PAUSE_NS (5 * LP_MS)
#define LONGEST_PAUSE_NS (250 * LP_MS)

/* After a signal to end, SIGKILL may follow within a second. */
#define HURRIED_FLUSH_NS (100 * LP_MS)
#define HURRY_NS (2 * LP_SECOND)

struct lp_recorder {
    lp_recorder_options options;
    lp_writer *writer;
    lp_modules *modules;
    lp_decoder *decoder;
    lp_sampler *sampler;
    uint64_t start_ns, measure_from_ns;
    gboolean delayed, warned;
    /* The readings at the end of the delay; no counts without one. */
    GArray *skipped_counts;
    lp_progress_record skipped;
    uint64_t skipped_lost;
};

lp_recorder *lp_recorder_open(const lp_recorder_options *options, pid_t pid, GError **error)
{
    g_autoptr(lp_recorder) recorder = g_new0(lp_recorder, 1);
    recorder->options = *options;
    recorder->writer = lp_writer_open(options->fd, options->max_bytes);
    recorder->modules = lp_modules_new(recorder->writer, options->files_dir);
    recorder->skipped_counts = g_array_new(FALSE, FALSE, sizeof(lp_count_record));
    recorder->sampler = lp_sampler_open(options->setup.plan, pid, error);
    if (!recorder->sampler)
        return NULL;
    recorder->start_ns = lp_now_ns();
    recorder->delayed = options->setup.delay_ns > 0;
    recorder->measure_from_ns = recorder->start_ns + options->setup.delay_ns;
    recorder->decoder = lp_decoder_new(recorder->writer, recorder->modules,
                                       recorder->delayed ? recorder->measure_from_ns : 0);
    lp_describe(recorder->writer, &options->setup, recorder->start_ns);
    return lp_writer_flush(recorder->writer, recorder->start_ns, error) ? g_steal_pointer(&recorder)
                                                                        : NULL;
}

void lp_recorder_close(lp_recorder *recorder)
{
    g_clear_pointer(&recorder->sampler, lp_sampler_close);
    g_clear_pointer(&recorder->decoder, lp_decoder_free);
    lp_modules_free(recorder->modules);
    lp_writer_close(recorder->writer);
    g_array_unref(recorder->skipped_counts);
    g_free(recorder);
}

/* The events run from the start, since enabling them later can miss a thread that is being
 * created. What they counted during the delay is subtracted. */
static void end_delay(lp_recorder *recorder)
{
    recorder->skipped = lp_sampler_read(recorder->sampler, recorder->skipped_counts);
    recorder->skipped_lost = lp_decoder_lost(recorder->decoder);
    recorder->delayed = FALSE;
}

static void put_readings(lp_recorder *recorder)
{
    if (recorder->delayed)
        return;
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(lp_count_record));
    lp_progress_record progress = lp_sampler_read(recorder->sampler, counts);
    for (unsigned i = 0; i < counts->len; i++) {
        lp_count_record count = g_array_index(counts, lp_count_record, i);
        if (recorder->skipped_counts->len) {
            const lp_count_record *skipped =
                &g_array_index(recorder->skipped_counts, lp_count_record, i);
            count.value -= skipped->value;
            count.running_ns -= skipped->running_ns;
            count.task_ns -= skipped->task_ns;
            count.lost -= skipped->lost;
        }
        count.throttled_ns =
            lp_decoder_throttled_ns(recorder->decoder, count.event, count.core_kind);
        lp_writer_put(recorder->writer, LP_COUNT, &count);
    }
    progress.task_ns -= recorder->skipped.task_ns;
    progress.watched_ns -= recorder->skipped.watched_ns;
    /* Old kernels count only in LOST records, which miss an overflow at the very end. */
    progress.lost = MAX(progress.lost - recorder->skipped.lost,
                        lp_decoder_lost(recorder->decoder) - recorder->skipped_lost);
    lp_writer_put(recorder->writer, LP_PROGRESS, &progress);
}

static void flush(lp_recorder *recorder, uint64_t now_ns, gboolean last)
{
    lp_modules_collect(recorder->modules, last);
    lp_flush_or_warn(recorder->writer, now_ns, last, recorder->options.warn, &recorder->warned);
}

static int pause_ms(const lp_recorder *recorder, uint64_t now_ns, uint64_t flush_at_ns)
{
    uint64_t pause_ns =
        CLAMP((now_ns - recorder->start_ns) / 2, SHORTEST_PAUSE_NS, LONGEST_PAUSE_NS);
    uint64_t due_ns = MIN(flush_at_ns, recorder->delayed ? recorder->measure_from_ns : G_MAXUINT64);
    return due_ns <= now_ns ? 0 : (int)((MIN(pause_ns, due_ns - now_ns) + LP_MS - 1) / LP_MS);
}

static void finish(lp_recorder *recorder, const lp_program_state *state, uint64_t end_ns)
{
    put_readings(recorder);
    if (recorder->delayed)
        lp_writer_note(recorder->writer, "The program ended before the --delay did.");
    unsigned left = lp_decoder_processes(recorder->decoder);
    if (left)
        lp_writer_note(recorder->writer,
                       "%u child process%s outlived the program; the later work is not included.",
                       left, left == 1 ? "" : "es");
    lp_describe_end(recorder->writer, state->status, &state->usage, end_ns);
    /* The samples must be on disk before we wait for a large binary to be copied. */
    flush(recorder, end_ns, FALSE);
    flush(recorder, end_ns, TRUE);
}

int lp_recorder_follow(lp_recorder *recorder, lp_program *program)
{
    g_autoptr(GArray) fds = g_array_new(FALSE, TRUE, sizeof(struct pollfd));
    g_array_set_size(fds, LP_RELAY_FDS);
    lp_sampler_add_fds(recorder->sampler, fds);
    struct pollfd *polled = (struct pollfd *)fds->data;
    uint64_t flush_at_ns = recorder->start_ns + recorder->options.flush_ns, hurry_until_ns = 0;
    for (;;) {
        lp_program_state state = lp_program_wait(program, polled, fds->len,
                                                 pause_ms(recorder, lp_now_ns(), flush_at_ns));
        uint64_t now_ns = lp_now_ns();
        if (recorder->delayed && now_ns >= recorder->measure_from_ns)
            end_delay(recorder);
        lp_sampler_drain(recorder->sampler, now_ns, recorder->decoder);
        if (state.ended) {
            finish(recorder, &state, now_ns);
            return state.status;
        }
        hurry_until_ns = state.asked_to_end ? now_ns + HURRY_NS : hurry_until_ns;
        if (now_ns >= flush_at_ns || state.asked_to_end || lp_writer_is_crowded(recorder->writer)) {
            put_readings(recorder);
            flush(recorder, now_ns, FALSE);
            flush_at_ns = now_ns + (now_ns < hurry_until_ns
                                        ? MIN(HURRIED_FLUSH_NS, recorder->options.flush_ns)
                                        : recorder->options.flush_ns);
        }
    }
}
