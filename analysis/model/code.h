/* What lies at a sampled offset of a recorded module. Each binary is opened, and each offset
 * looked up, once and only on demand. */
#pragma once

#include "analysis/base/table.h"
#include "recording/records.h"
#include "symbols/binary.h"

/* Whether a binary has a library linked in, and where one of its symbols is; activity.c's. */
typedef struct {
    gboolean is_sought, is_found;
    uint64_t address;
} lp_proof;

enum { LP_MOST_PROOFS = 32 };

typedef struct {
    lp_cell path;
    uint64_t mtime_ns;
    char *build_id, *build;  /* the first may be NULL; the second is from lp_build_of */
    uint64_t max_kept_bytes; /* as in lp_module_record */
    unsigned copy_lacks;     /* the LP_PART_ bits that this limit has kept out of the recording */
    gboolean is_file;        /* not the kernel or generated code */
    gboolean in_kernel;
    gboolean is_runtime;       /* of the language, such as the C library */
    gboolean may_be_own;       /* its path holds the name of lastprof's libraries */
    lp_binary *binary;         /* NULL if it cannot be read */
    GHashTable *names;         /* of generated code or the kernel, by offset; else NULL */
    GHashTable *spots;         /* a set of lp_spot */
    struct lp_spot *last_spot; /* each key of a table asks for the same one */
    GHashTable *loops;         /* by lp_loop; loop_places.c's */
    GHashTable *statements;    /* of loops, by file; likewise */
    GHashTable *decodings;     /* lp_decoding by offset; culprits.c's */
    GHashTable *sources;       /* the files of the places so far: as shown -> as on disk */
    const void *runtimes_of;   /* the lp_part for which activity.c last found `runtimes` */
    unsigned runtimes;
    lp_proof proofs[LP_MOST_PROOFS];
    GHashTable *spinning;  /* by lp_routine; thread_pools.c's */
    GHashTable *pipelines; /* by CPU and path; pipeline.c's */
} lp_code;

typedef struct lp_codes lp_codes;

lp_codes *lp_codes_new(const char *files_dir);
void lp_codes_free(lp_codes *codes);

/* Takes a part's LP_SYMBOL records, which must outlive the codes. */
void lp_codes_add_names(lp_codes *codes, const lp_records *records);

/* Whether some of those are Python's, which have samples only as callers. */
gboolean lp_codes_have_trampolines(const lp_codes *codes);

/* The same text for the same code in any recorder's file. */
char *lp_module_identity(const lp_module_record *module);

/* `module` may be NULL. Equal modules of different recorders give the same code. */
lp_code *lp_codes_get(lp_codes *codes, const lp_module_record *module);

/* The same for a module of one file's records. `known` remembers the answers for that file. */
lp_code *lp_codes_of_id(lp_codes *codes, const lp_records *records, uint64_t id, GHashTable *known);

/* Those that have been asked for. */
const GPtrArray *lp_codes_all(const lp_codes *codes);

typedef struct lp_spot {
    uint64_t offset;
    unsigned inline_depth;
    lp_cell address, symbol;
    lp_cell function, function_file, file, line; /* set by lp_code_place */
    gboolean is_named;
    gboolean is_inlined;        /* set by lp_code_place */
    unsigned function_line;     /* likewise */
    gboolean in_library_header; /* likewise */
    int kind_from_1;            /* set by activity.c */
    lp_cell mpi_call;           /* likewise */
} lp_spot;

/* Reads no debug information. */
const lp_spot *lp_code_symbol(lp_code *code, uint64_t offset);

/* The place that the function at an offset is inlined into, so many levels up. */
const lp_spot *lp_code_outer_place(lp_code *code, uint64_t offset, unsigned inline_depth);

static inline const lp_spot *lp_code_place(lp_code *code, uint64_t offset)
{
    return lp_code_outer_place(code, offset, 0);
}
