/* Copies a recorder's binaries into the recording, by a thread of its own. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/stat.h>

typedef struct {
    int fd;
    const char *path, *build_id; /* the latter may be NULL */
    struct stat status;          /* when it was opened */
    void *owner;
    /* The keeper's until it hands this back, and then the caller's to free: */
    char *kept; /* the name of the copy, which another rank may be writing; or NULL */
    GError *failure;
    gboolean is_own_copy;   /* this recorder has written it */
    gboolean embeds_source; /* so a recording without source has left out its DWARF */
} lp_keepsake;

/* Whether the file has been written to since it was opened. */
gboolean lp_keepsake_was_overwritten(const lp_keepsake *binary);

/* The name that its copy will have, if that is known without reading it; else NULL. */
char *lp_keepsake_name(const lp_keepsake *binary);

typedef struct lp_keeper lp_keeper;

/* `max_bytes` is for all copies of the recording together; 0 for no limit. */
lp_keeper *lp_keeper_new(const char *files_dir, uint64_t max_bytes);
void lp_keeper_free(lp_keeper *keeper);

void lp_keeper_add(lp_keeper *keeper, lp_keepsake *binary);

/* Waits until all that were added are done. */
void lp_keeper_wait(lp_keeper *keeper);

/* The next one that is done, or NULL. */
lp_keepsake *lp_keeper_take(lp_keeper *keeper);
