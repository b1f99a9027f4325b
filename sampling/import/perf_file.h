/* The container of a `perf record` file, in file or pipe form, plain or compressed, as Linux's
 * tools/perf/Documentation/perf.data-file-format.txt describes it. */
#pragma once

#include "base/cursor.h"
#include <glib.h>
#include <linux/perf_event.h>
#include <stdint.h>

#define LP_IMPORT_ERROR g_quark_from_static_string("lp-import")

/* Called in the order of the file. Nothing given to them outlives the call. */
typedef struct {
    void (*event)(const struct perf_event_attr *attr, lp_cursor ids, void *data);
    void (*feature)(unsigned number, lp_cursor body, void *data);
    /* The record is aligned, and zeros follow it. Returns FALSE to stop. */
    gboolean (*record)(const struct perf_event_header *record, void *data);
    /* The time of the last record that had one. */
    uint64_t (*time_ns)(void *data);
    void *data;
} lp_perf_visitor;

enum { LP_PERF_FEATURE_BUILD_IDS = 2 };

/* Fails only if it is no such file. `problem` is set to a phrase if it could not all be read.
 * `thread_files` has further records as GBytes, or is NULL. They come roughly in the order of time.
 */
gboolean lp_perf_file_read(lp_cursor file, const GPtrArray *thread_files,
                           const lp_perf_visitor *visitor, const char **problem, GError **error);
