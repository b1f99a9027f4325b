#include "analysis/base/note.h"

struct lp_notes {
    GArray *all;           /* of lp_note */
    GHashTable *sentences; /* theirs, as a set */
};

static void clear_note(void *note)
{
    g_free(((lp_note *)note)->sentence);
}

lp_notes *lp_notes_new(void)
{
    lp_notes *notes = g_new(lp_notes, 1);
    notes->all = g_array_new(FALSE, FALSE, sizeof(lp_note));
    g_array_set_clear_func(notes->all, clear_note);
    notes->sentences = g_hash_table_new(g_str_hash, g_str_equal);
    return notes;
}

void lp_notes_free(lp_notes *notes)
{
    g_hash_table_unref(notes->sentences);
    g_array_unref(notes->all);
    g_free(notes);
}

unsigned lp_notes_count(const lp_notes *notes)
{
    return notes->all->len;
}

const lp_note *lp_notes_at(const lp_notes *notes, unsigned index)
{
    return &g_array_index(notes->all, lp_note, index);
}

const lp_note *lp_notes_find(const lp_notes *notes, lp_note_kind kind)
{
    for (unsigned i = 0; i < lp_notes_count(notes); i++)
        if (lp_notes_at(notes, i)->kind == kind)
            return lp_notes_at(notes, i);
    return NULL;
}

/* Takes the sentence. */
static void insert(lp_notes *notes, unsigned index, lp_note note)
{
    if (g_hash_table_contains(notes->sentences, note.sentence)) {
        g_free(note.sentence);
        return;
    }

    g_hash_table_add(notes->sentences, note.sentence);
    g_array_insert_val(notes->all, index, note);
}

G_GNUC_PRINTF(3, 0)
static lp_note format_note(lp_note_kind kind, lp_severity severity, const char *format,
                           va_list arguments)
{
    GString *sentence = g_string_new(severity == LP_WARNING ? LP_WARNING_PREFIX : "");
    g_string_append_vprintf(sentence, format, arguments);
    return (lp_note){kind, severity, g_string_free(sentence, FALSE)};
}

void lp_note_add(lp_notes *notes, lp_note_kind kind, lp_severity severity, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    insert(notes, lp_notes_count(notes), format_note(kind, severity, format, arguments));
    va_end(arguments);
}

void lp_note_prepend(lp_notes *notes, lp_note_kind kind, lp_severity severity, const char *format,
                     ...)
{
    va_list arguments;
    va_start(arguments, format);
    insert(notes, 0, format_note(kind, severity, format, arguments));
    va_end(arguments);
}

void lp_note_copy(lp_notes *notes, const lp_note *note, const char *subject)
{
    lp_note copy = *note;
    if (subject)
        copy.sentence = g_strdup_printf("%s: %s", subject, note->sentence);
    else
        copy.sentence = g_strdup(note->sentence);
    insert(notes, lp_notes_count(notes), copy);
}

void lp_notes_copy(lp_notes *notes, const lp_notes *more, lp_severity least, const char *subject)
{
    for (unsigned i = 0; i < lp_notes_count(more); i++)
        if (lp_notes_at(more, i)->severity >= least)
            lp_note_copy(notes, lp_notes_at(more, i), subject);
}
