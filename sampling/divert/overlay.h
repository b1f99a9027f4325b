/* The file system as a simulated program sees it: the real files, under a layer with its changes.
 *
 * The layer lies in a scratch folder, and any number of processes may share it. files/PATH is the
 * program's version of PATH, and a mark in gone/ hides a real entry with all that is below it.
 * Nothing here opens a real file for writing.
 *
 * Functions that return an int give 0, or the errno that the program is to get. Where the layer
 * itself fails, they also fail the simulation, as in sampling/divert/scratch.h. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/stat.h>

typedef struct {
    char *scratch_dir, *files_dir, *gone_dir;
    GPtrArray *exempt_dirs; /* that hold nothing of the user's, and are written in place */
    gboolean has_failed;
} lp_overlay;

lp_overlay *lp_overlay_open(const char *scratch_dir);
void lp_overlay_close(lp_overlay *overlay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_overlay, lp_overlay_close)

/* Removes the layer from a scratch folder. */
void lp_overlay_discard(const char *scratch_dir);

/* Returns EIO. */
int lp_overlay_fail(lp_overlay *overlay, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The program's name for a path that may lead into the layer. Points into `path`. */
const char *lp_overlay_outer_path(const char *scratch_dir, const char *path);

/* Where a name leads. There need not be anything yet. */
typedef struct {
    char *path;                  /* absolute, and without links; "" is the root */
    char *copy;                  /* its path in the layer */
    mode_t real_mode, copy_mode; /* 0 for what is absent or hidden */
    gboolean is_exempt;
    gboolean must_be_folder; /* it is absent, and its name ends in a slash */
    gboolean is_diverted;    /* by the same name, the kernel would find something else */
} lp_location;

void lp_location_clear(lp_location *location);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lp_location, lp_location_clear)

/* Of what the program sees there, or 0. */
mode_t lp_location_mode(const lp_location *location);

/* The path to read it from. */
const char *lp_location_source(const lp_location *location);

/* Looks up an absolute path as thread `tid` would. `is_diverted` is valid after an error too. */
int lp_overlay_find(const lp_overlay *overlay, pid_t tid, const char *path, gboolean follows_link,
                    lp_location *location);

/* Moves a location from a folder to one of its entries. */
int lp_overlay_enter(const lp_overlay *overlay, lp_location *location, const char *name);

typedef struct {
    uint64_t inode;
    unsigned char type; /* DT_ */
    char name[];
} lp_overlay_entry;

/* A folder's lp_overlay_entry, with "." and ".."; or NULL and errno. */
GPtrArray *lp_overlay_list(const lp_overlay *overlay, const lp_location *folder);

/* The path of the mark that hides a real entry. */
char *lp_overlay_mark(const lp_overlay *overlay, const char *path);
