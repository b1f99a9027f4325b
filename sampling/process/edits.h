/* Rescues the sources that are edited, moved or deleted while the program runs.
 *
 * For each binary, one recorder of the job reads the sources into its memory, and looks at their
 * times now and then. Only those that change go into the recording. All that is done by a thread of
 * its own, and a failure is silent: a report says why it has no text. */
#pragma once

#include "recording/records.h"

typedef struct lp_edits lp_edits;

/* NULL if there is no thread to be had. */
lp_edits *lp_edits_start(const char *files_dir);

/* Looks for changes a last time, but does not wait for sources that have not been read yet. */
void lp_edits_finish(lp_edits *edits);

/* The open binary and the strings of its record must last until then. */
void lp_edits_watch(lp_edits *edits, int fd, const lp_module_record *module);
