/* Appends one recorder's chunks to its file, within a size limit. */
#pragma once

#include "recording/records.h"

#define LP_DEFAULT_MAX_BYTES (256u << 20)
#define LP_LEAST_MAX_BYTES (64u << 10)

typedef struct lp_writer lp_writer;

/* Takes the descriptor of an empty file. */
lp_writer *lp_writer_open(int fd, uint64_t max_bytes);
void lp_writer_close(lp_writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_writer, lp_writer_close)

/* Goes on after the end of a finished file, given what has been read from it. */
void lp_writer_resume(lp_writer *writer, const lp_records *read, uint64_t size_bytes);

/* After lp_writer_finish: goes on with the next period, in another empty file that it takes. Totals
 * are still put as from the very start, and are written as from now. It forgets the threads, and
 * the frames unless told otherwise. */
void lp_writer_restart(lp_writer *writer, int fd, uint64_t from_ns, gboolean keeps_frames);

/* Is added to every sample's. */
void lp_writer_set_repeat(lp_writer *writer, uint64_t repeat);

/* Copies a record of any kind but LP_SAMPLES. The copy lasts as long as the writer. */
const void *lp_writer_put(lp_writer *writer, lp_record_kind kind, const void *record);

/* As lp_records_find(), among those that were put. */
const void *lp_writer_find(const lp_writer *writer, lp_record_kind kind, const void *key);

/* The ID of an LP_LABEL with this text, which it puts if there is none. */
uint64_t lp_writer_label(lp_writer *writer, const char *text);

/* A sentence that every report of the recording will show, once. */
void lp_writer_note(lp_writer *writer, lp_note_kind kind, lp_severity severity, const char *format,
                    ...) G_GNUC_PRINTF(4, 5);

/* Its thread, module and label must have been put. */
void lp_writer_sample(lp_writer *writer, const lp_sample *sample);

/* Its place must be that of some sample. It is dropped if the size limit leaves no room. */
void lp_writer_passage(lp_writer *writer, lp_passage_record passage);

/* Whether so many samples have come that it is time to flush, to keep memory small. */
gboolean lp_writer_is_crowded(const lp_writer *writer);

/* Writes what has come since the last chunk, thinned as far as the size limit requires; close to
 * the limit it may wait for a later call. After a failure everything waits for the next call, in
 * bounded memory, so a disk that is full for a while leaves no gap. */
gboolean lp_writer_flush(lp_writer *writer, uint64_t now_ns, GError **error);

/* The last flush, which never waits. */
gboolean lp_writer_finish(lp_writer *writer, uint64_t now_ns, GError **error);
