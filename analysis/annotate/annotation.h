/* The listings of a function, of a file, or of the hottest functions. */
#pragma once

#include "analysis/annotate/listing.h"

typedef struct {
    const char *name; /* a function, file or symbol, matched as by --where; NULL for the hottest */
    char *const *where; /* as in lp_query */
    gboolean with_instructions;
} lp_annotation_request;

typedef struct {
    GPtrArray *listings; /* of lp_listing, the hottest first */
    lp_notes *notes;
    GPtrArray *tables;    /* which the listings borrow */
    GPtrArray *hot_loops; /* likewise; or NULL */
} lp_annotation;

/* For a name without samples, the error gives the nearest. */
lp_annotation *lp_annotate(const lp_question *question, const lp_annotation_request *request,
                           GError **error);
void lp_annotation_free(lp_annotation *annotation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_annotation, lp_annotation_free)
