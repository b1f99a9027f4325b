/* Sentences that say how far to trust a result. Code decides by their kind and severity. */
#pragma once

#include "recording/records.h"

typedef struct {
    lp_note_kind kind;
    lp_severity severity;
    char *sentence; /* as it is shown: that of a warning says so */
} lp_note;

typedef struct lp_notes lp_notes;

lp_notes *lp_notes_new(void);
void lp_notes_free(lp_notes *notes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_notes, lp_notes_free)

unsigned lp_notes_count(const lp_notes *notes);

/* Valid until the notes change. */
const lp_note *lp_notes_at(const lp_notes *notes, unsigned index);

/* The first of a kind, or NULL. */
const lp_note *lp_notes_find(const lp_notes *notes, lp_note_kind kind);

/* Appends a note, unless the same is there. A warning's text goes on after "Warning: ". */
void lp_note_add(lp_notes *notes, lp_note_kind kind, lp_severity severity, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The same for one that must be read first. */
void lp_note_prepend(lp_notes *notes, lp_note_kind kind, lp_severity severity, const char *format,
                     ...) G_GNUC_PRINTF(4, 5);

/* Appends a copy. `subject`, if not NULL, says whom it is about, such as "On rank 3". */
void lp_note_copy(lp_notes *notes, const lp_note *note, const char *subject);

/* Appends copies of those that are at least that severe. */
void lp_notes_copy(lp_notes *notes, const lp_notes *more, lp_severity least, const char *subject);
