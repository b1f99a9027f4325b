/* Walks the records of a file's intact chunks. */
#pragma once

#include "recording/codec.h"

typedef struct {
    void (*take)(uint64_t kind, lp_cursor body, void *data);
    void *data;
    uint64_t start_bytes;   /* where the first chunk is; 0 for just after the header */
    uint64_t size_bytes;    /* in: read no further into the file; out: how far it did */
    uint64_t damaged_bytes; /* out: those that belong to no intact chunk */
} lp_scan;

gboolean lp_scan_file(const char *path, lp_scan *scan, GError **error);
