/* Where a binary and its separate debug files are. */
#pragma once

#include <glib.h>

typedef struct {
    const char *path;          /* the file to read: usually the recording's copy */
    const char *original_path; /* where it was mapped from; debug links are followed from there */
    const char *kept_dir;      /* searched first for debug files, by their kept names; or NULL */
} lp_binary_options;

typedef struct {
    char *path;      /* where it was found */
    char *kept_name; /* relative, never with "..": copied to kept_dir/kept_name it is found again */
    gboolean must_stay_whole; /* it is known only by the checksum of all its bytes */
    gboolean has_short_copy;  /* kept_dir has it, but without its DWARF */
} lp_debug_file;
