/* Writes recorders' files with the real writer, and reads their samples back. */
#pragma once

#include "recording/folder.h"
#include "recording/part.h"
#include "recording/writer.h"
#include "tests/unit.h"

#include <fcntl.h>
#include <stdio.h>

#define SECOND UINT64_C(1000000000)

/* Replaces the file. */
static inline lp_writer *start_part(const char *path, const char *host, uint64_t max_bytes)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, 0777);
    lp_writer *writer = lp_writer_open(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666), max_bytes);
    lp_writer_put(writer, LP_RUN,
                  &(lp_run_record){.job = "example",
                                   "0.1.0",
                                   "./solver 'a b'",
                                   host,
                                   "Linux 6.1.0 x86_64",
                                   "Example CPU",
                                   "0-3",
                                   SECOND,
                                   0});
    return writer;
}

static inline void end_part(lp_writer *writer, uint64_t now_ns)
{
    g_autoptr(GError) error = NULL;
    lp_writer_put(writer, LP_END, &(lp_end_record){.time_ns = now_ns});
    gboolean finished = lp_writer_finish(writer, now_ns, &error);
    CHECK(finished, "%s", error ? error->message : "");
}

static inline void append_samples(const lp_sample *samples, size_t count, void *all)
{
    g_array_append_vals(all, samples, count);
}

static inline GArray *new_samples(void)
{
    return g_array_new(FALSE, FALSE, sizeof(lp_sample));
}

static inline GArray *samples_of(const lp_part *part)
{
    GArray *samples = new_samples();
    CHECK(lp_part_visit(part, append_samples, samples, NULL), "cannot read %s", part->path);
    return samples;
}

#define SAMPLE(samples, index) (&g_array_index(samples, lp_sample, index))

/* `merged` of the result counts the samples as they were before any thinning. */
static inline lp_sample sum_of(const GArray *samples, uint64_t event)
{
    lp_sample sum = {0};
    for (unsigned i = 0; i < samples->len; i++) {
        const lp_sample *sample = SAMPLE(samples, i);
        sum.weight += sample->event == event ? sample->weight : 0;
        sum.merged += sample->event == event ? 1 + sample->merged : 0;
    }
    return sum;
}

/* Not g_file_set_contents, which waits for the disk. */
static inline void write_bytes(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "w");
    REQUIRE(file);
    CHECK_EQUAL(fwrite(bytes, 1, size, file), size);
    fclose(file);
}
