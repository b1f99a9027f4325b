/* The kept messages and collectives of all ranks, and the exact time of the calls at their sites.
 */
#pragma once

#include "recording/part.h"
#include "recording/passage.h"

/* A thread that calls MPI. */
typedef struct {
    unsigned part; /* its index */
    uint64_t thread;
} lp_mpi_thread;

/* The fields of a sample that tell where a call was made. */
typedef struct {
    uint64_t thread, module, offset, stack, mpi_call, peer_from_1;
} lp_call_place;

lp_call_place lp_call_place_of(const lp_sample *sample);

/* For a table whose keys begin with an lp_call_place. */
guint lp_call_place_hash(const void *place);
gboolean lp_call_place_equal(const void *left, const void *right);

typedef struct {
    lp_call_place place;
    unsigned caller; /* the index of its lp_mpi_thread */
    double total_ns; /* of all its calls */
} lp_call_site;

/* Times are on the clock of its host. */
typedef struct {
    uint64_t channel, ticket; /* together they name the instance, in the whole recording */
    double since_ns;          /* the end of the one before on the channel */
    double started_ns;
    double entry_ns, exit_ns; /* of the call that completed it, or that started a send */
    float inside_ns;          /* in MPI, between `since_ns` and that entry */
    float chance;             /* with which it was kept */
    unsigned site;
    unsigned members : 28, role : 4;
} lp_passage;

typedef struct {
    const GPtrArray *parts;
    GArray *callers; /* of lp_mpi_thread */
    GArray *sites;   /* of lp_call_site */
    GArray *all;     /* of lp_passage; those of one call are neighbours */
} lp_passages;

/* Thins them further if there would be more than about `most`. */
lp_passages *lp_passages_read(const GPtrArray *parts, unsigned most);
void lp_passages_free(lp_passages *passages);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_passages, lp_passages_free)

static inline const lp_passage *lp_passage_at(const lp_passages *passages, unsigned index)
{
    return &g_array_index(passages->all, lp_passage, index);
}

static inline const lp_call_site *lp_site_of_passage(const lp_passages *passages,
                                                     const lp_passage *passage)
{
    return &g_array_index(passages->sites, lp_call_site, passage->site);
}

static inline const lp_mpi_thread *lp_caller_at(const lp_passages *passages, unsigned index)
{
    return &g_array_index(passages->callers, lp_mpi_thread, index);
}

/* The record of the event with that column; NULL if the part has none that was measured. */
const lp_event_record *lp_part_event_named(const lp_part *part, const char *column);
