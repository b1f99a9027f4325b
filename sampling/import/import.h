/* Turns a `perf record` file into one file of a recording. */
#pragma once

#include "sampling/import/perf_file.h"

typedef struct {
    struct {
        const uint8_t *start, *end;
    } bytes;
    const char *name;  /* of the file, for notes */
    const char *symfs; /* where its binaries are; NULL for this machine's own folders */
    const char *job, *files_dir;
    int fd; /* of the file to write; taken */
    const GPtrArray
        *thread_files; /* of GBytes: the files data.N of `perf record --threads`; or NULL */
} lp_import_options;

/* A cut or damaged file gives what is readable, and a note. */
gboolean lp_import(const lp_import_options *options, GError **error);
