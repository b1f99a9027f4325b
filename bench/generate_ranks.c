/* Makes up a large job from one real recorder's file: each rank draws its own samples from it.
 *
 * usage: generate_ranks SEED_DIR OUT RANKS SAMPLES */
#include "recording/files.h"
#include "recording/folder.h"
#include "recording/part.h"
#include "recording/writer.h"

#include <stdlib.h>

enum { RANKS_PER_HOST = 128, SAMPLES_PER_CHUNK = 1000, SAMPLE_US = 1000 };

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

static void describe(lp_writer *writer, const model *m, unsigned rank)
{
    for (lp_record_kind kind = LP_RUN; kind < LP_RECORD_KINDS; kind++) {
        const GPtrArray *all = lp_records_all(m->part->records, kind);
        for (unsigned i = 0; i < all->len; i++)
            lp_writer_put(writer, kind, all->pdata[i]);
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
    uint64_t now_us = m->part->run->start_ns / 1000;
    for (unsigned i = 0; i < m->samples_per_rank; i++) {
        if (i % SAMPLES_PER_CHUNK == 0 && !lp_writer_flush(writer, now_us * 1000, error))
            return FALSE;
        lp_sample sample =
            g_array_index(m->samples, lp_sample, g_rand_int_range(random, 0, (int)m->samples->len));
        sample.time_us = now_us += SAMPLE_US + g_rand_int_range(random, -2, 3);
        lp_writer_sample(writer, &sample);
    }
    return lp_writer_finish(writer, now_us * 1000, error);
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
