/* The files that a recording keeps: binaries, debug files and sources. */
#pragma once

#include "recording/records.h"

#define LP_KEPT_SOURCES "sources"
#define LP_KEPT_DEBUG_FILES "debug"

/* The path of a kept file. NULL if the name, which may come from a file, would lead elsewhere. */
char *lp_kept_path(const char *files_dir, const char *name);

/* A kept file in the making. It appears whole or not at all. */
typedef struct {
    int fd;
    char *path, *temporary;
} lp_draft;

/* NULL without an error if the file is there already, or another process is writing it. */
lp_draft *lp_draft_claim(const char *files_dir, const char *name, GError **error);

/* For a file that is to take the place of the present one. */
lp_draft *lp_draft_again(const char *files_dir, const char *name, GError **error);

/* If it is not `written`, this only reports errno. */
gboolean lp_draft_publish(lp_draft *draft, gboolean written, GError **error);

void lp_draft_free(lp_draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_draft, lp_draft_free)

/* Copies part of a file to an offset in another, or sets errno. Where the file system can, the two
 * share their blocks until one is changed; for that the offsets must lie alike in their blocks. */
gboolean lp_copy_range(int from, uint64_t from_offset, int to, uint64_t to_offset, uint64_t size);

/* Copies an open file, or bytes, there unless lp_draft_claim refuses. */
gboolean lp_keep_file(const char *files_dir, const char *name, int fd, GError **error);
gboolean lp_keep_bytes(const char *files_dir, const char *name, GBytes *bytes, GError **error);

/* Puts bytes in the place of a kept file, if there is one. A reader sees either whole. */
gboolean lp_replace_kept_bytes(const char *files_dir, const char *name, GBytes *bytes,
                               GError **error);

/* Settles which one of a job's recorders does a task. That one gets the path of a mark, to remove
 * when it is done; the others NULL. */
char *lp_claim_task(const char *files_dir, const char *task);

typedef struct {
    char *name;
    uint64_t size_bytes;
} lp_kept_file;

/* The finished files that lie directly in a folder, as an array of lp_kept_file, by name. */
GArray *lp_kept_files(const char *folder);
uint64_t lp_kept_bytes(const GArray *files);

/* All that one recording keeps, but for the entry `except`, which may be NULL. */
gboolean lp_copy_kept_files(const char *from_dir, const char *to_dir, const char *except,
                            GError **error);

/* A name for an open file that depends on its content alone; NULL if it cannot be read. */
char *lp_content_name(int fd);

/* Whether the distribution has installed that file, so that it seldom changes. */
gboolean lp_is_system_file(const char *path);

typedef enum {
    LP_SOURCE_JUDGED,  /* a report has found that it fits the binary */
    LP_SOURCE_RESCUED, /* a recorder has kept it from an edit */
    LP_SOURCE_OF_ANY,  /* in an older recording: one for all binaries */
} lp_source_copy;

/* What tells the build of a module from every other. */
char *lp_build_of(const lp_module_record *module);

/* The name of a copy of the source `path` of that build. */
char *lp_kept_source_name(lp_source_copy kind, const char *build, const char *path);
