/* Makes up a large job from one real recorder's file: each rank draws its own samples from it.
 *
 * The run is as much longer than the seed as it has more samples, and the ranks form a grid in
 * which each sends to its neighbours.
 *
 * usage: generate_ranks SEED_DIR OUT RANKS SAMPLES */
#include "recording/files.h"
#include "recording/folder.h"
#include "recording/part.h"
#include "recording/writer.h"

#include <stdlib.h>

enum { RANKS_PER_HOST = 128, SAMPLES_PER_CHUNK = 1000, GRID_WIDTH = 8 };

#define JOB "generated"

typedef struct {
    const lp_part *part;
    GArray *samples;
    char *topology;
    unsigned ranks, samples_per_rank;
    const GArray *frames;
} model;

static void append(const lp_sample *samples, size_t count, void *all)
{
    g_array_append_vals(all, samples, count);
}

static uint64_t stretched(const model *m, uint64_t amount)
{
    return (uint64_t)((double)amount * m->samples_per_rank / m->samples->len);
}

static uint64_t stretched_time_ns(const model *m, uint64_t time_ns)
{
    uint64_t start_ns = m->part->run->start_ns;
    return time_ns < start_ns ? time_ns : start_ns + stretched(m, time_ns - start_ns);
}

static void stretch_all(const model *m, uint64_t *const *amounts)
{
    for (; *amounts; amounts++)
        **amounts = stretched(m, **amounts);
}

#define STRETCH(m, ...) stretch_all(m, (uint64_t *[]){__VA_ARGS__, NULL})

static void put_stretched(lp_writer *writer, const model *m, lp_record_kind kind, const void *seed)
{
    if (kind == LP_END) {
        lp_end_record end = *(const lp_end_record *)seed;
        end.time_ns = stretched_time_ns(m, end.time_ns);
        STRETCH(m, &end.user_ns, &end.system_ns);
        lp_writer_put(writer, kind, &end);
    } else if (kind == LP_COUNT) {
        lp_count_record count = *(const lp_count_record *)seed;
        STRETCH(m, &count.value, &count.running_ns, &count.task_ns);
        lp_writer_put(writer, kind, &count);
    } else if (kind == LP_PROGRESS) {
        lp_progress_record so_far = *(const lp_progress_record *)seed;
        STRETCH(m, &so_far.task_ns, &so_far.watched_ns, &so_far.measured_ns, &so_far.system_ns,
                &so_far.seen_ns, &so_far.queued_ns, &so_far.idle_ns);
        lp_writer_put(writer, kind, &so_far);
    } else if (kind == LP_USAGE) {
        lp_usage_record usage = *(const lp_usage_record *)seed;
        usage.from_ns = stretched_time_ns(m, usage.from_ns);
        usage.to_ns = stretched_time_ns(m, usage.to_ns);
        STRETCH(m, &usage.running_ns, &usage.queued_ns, &usage.held_ns);
        lp_writer_put(writer, kind, &usage);
    } else {
        lp_writer_put(writer, kind, seed);
    }
}

static uint64_t neighbour_of(const model *m, unsigned rank, GRand *random)
{
    static const int steps[] = {1, -1, GRID_WIDTH, -GRID_WIDTH};
    int64_t step = steps[g_rand_int_range(random, 0, G_N_ELEMENTS(steps))];
    return (uint64_t)(rank + step + (int64_t)m->ranks * GRID_WIDTH) % m->ranks;
}

static void describe(lp_writer *writer, const model *m, unsigned rank)
{
    for (lp_record_kind kind = LP_RUN; kind < LP_RECORD_KINDS; kind++) {
        const GPtrArray *all = lp_records_all(m->part->records, kind);
        for (unsigned i = 0; i < all->len; i++)
            put_stretched(writer, m, kind, all->pdata[i]);
    }
    for (unsigned i = 0; i < m->frames->len; i++)
        lp_writer_put(writer, LP_FRAME, &g_array_index(m->frames, lp_frame_record, i));
    g_autofree char *host = g_strdup_printf("node%04u", rank / RANKS_PER_HOST);
    lp_run_record run = *m->part->run;
    run.job = JOB;
    run.host = host;
    run.rank_from_1 = rank + 1;
    lp_writer_put(writer, LP_RUN, &run);
    lp_writer_put(writer, LP_RANK,
                  &(lp_rank_record){rank, m->ranks, rank % RANKS_PER_HOST, "Slurm", run.binding});
    if (rank % RANKS_PER_HOST == 0)
        lp_writer_put(writer, LP_TOPOLOGY, &(lp_topology_record){m->topology});
}

static gboolean write_rank(const lp_folder *folder, const model *m, unsigned rank, GError **error)
{
    int fd = lp_folder_add_part(folder, rank, error);
    if (fd < 0)
        return FALSE;
    g_autoptr(lp_writer) writer = lp_writer_open(fd, LP_DEFAULT_MAX_BYTES);
    g_autoptr(GRand) random = g_rand_new_with_seed(rank);
    describe(writer, m, rank);

    uint64_t start_ns = m->part->run->start_ns, now_us = start_ns / 1000;
    uint64_t end_ns = stretched_time_ns(m, m->part->end ? m->part->end->time_ns : m->part->last_ns);
    double gap_ns = (double)(end_ns - start_ns) / m->samples_per_rank;
    for (unsigned i = 0; i < m->samples_per_rank; i++) {
        if (i % SAMPLES_PER_CHUNK == 0 && !lp_writer_flush(writer, now_us * 1000, error))
            return FALSE;
        lp_sample sample =
            g_array_index(m->samples, lp_sample, g_rand_int_range(random, 0, (int)m->samples->len));
        double gaps = i + g_rand_double_range(random, 0.498, 0.502);
        sample.time_us = now_us = (start_ns + (uint64_t)(gaps * gap_ns)) / 1000;
        if (sample.peer_from_1)
            sample.peer_from_1 = 1 + neighbour_of(m, rank, random);
        lp_writer_sample(writer, &sample);
    }
    return lp_writer_finish(writer, end_ns, error);
}

static gboolean generate(const char *seed_dir, const char *out, model m, GError **error)
{
    g_autoptr(lp_folder) seed = lp_folder_open(seed_dir, error);
    g_autoptr(lp_folder) folder = seed ? lp_folder_create(out, JOB, FALSE, error) : NULL;
    if (!folder || !lp_copy_kept_files(seed->files_dir, folder->files_dir, NULL, error))
        return FALSE;
    g_autofree char *path = g_build_filename(seed->job_dir, "0.lprec", NULL);
    g_autoptr(lp_part) part = lp_part_open(path, error);
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(lp_sample));
    if (!part || !lp_part_visit(part, append, samples, error))
        return FALSE;
    if (samples->len == 0) {
        g_set_error(error, LP_RECORDING_ERROR, 0, "%s has no samples", path);
        return FALSE;
    }
    g_autofree char *topology = lp_part_topology(part);
    g_autoptr(GArray) frames = lp_part_frames(part);
    m = (model){part, samples, topology, m.ranks, m.samples_per_rank, frames};
    for (unsigned rank = 0; rank < m.ranks; rank++)
        if (!write_rank(folder, &m, rank, error))
            return FALSE;
    return TRUE;
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        g_printerr("usage: generate_ranks SEED_DIR OUT RANKS SAMPLES\n");
        return 2;
    }
    g_autoptr(GError) error = NULL;
    model m = {.ranks = strtoul(argv[3], NULL, 10), .samples_per_rank = strtoul(argv[4], NULL, 10)};
    if (generate(argv[1], argv[2], m, &error))
        return 0;
    g_printerr("generate_ranks: %s\n", error->message);
    return 1;
}
