/* What a `perf record` file says about its events, machine and binaries. */
#pragma once

#include "recording/writer.h"
#include "sampling/import/perf_file.h"

typedef struct {
    struct perf_event_attr attr; /* first, so that it stands for the whole */
    uint64_t total;              /* of its periods */
    char *name;                  /* perf's; or NULL */
    int event;                   /* its ID in the recording, which several may share; -1 for none */
} lp_perf_event;

typedef struct {
    GPtrArray *events;     /* of lp_perf_event */
    GHashTable *by_id;     /* the kernel's IDs -> lp_perf_event */
    GHashTable *build_ids; /* path -> hex */
    char *host, *release, *architecture, *cpu_model, *command;
    gboolean has_thread_files; /* its samples are in files beside it */
    const char *refusal;       /* why it cannot be imported; or NULL */
} lp_perf_header;

lp_perf_header *lp_perf_header_new(void);
void lp_perf_header_free(lp_perf_header *header);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_perf_header, lp_perf_header_free)

void lp_perf_header_add_event(lp_perf_header *header, const struct perf_event_attr *attr,
                              lp_cursor ids);
void lp_perf_header_add_feature(lp_perf_header *header, unsigned number, lp_cursor body);

/* Gives the events their IDs and columns, and puts them. Returns how many there are. */
unsigned lp_perf_header_describe(lp_perf_header *header, lp_writer *writer);
