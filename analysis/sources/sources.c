#include "analysis/sources/sources.h"

#include "analysis/sources/debug_copies.h"
#include "analysis/sources/source_check.h"
#include "analysis/sources/source_text.h"
#include "recording/files.h"

static lp_source_places places_of(const lp_question *question)
{
    return (lp_source_places){question->profile->folder->files_dir, question->source_map,
                              question->profile->folder->owner};
}

/* One that has no text here is no failure. */
static gboolean keep_source(const lp_source_places *places, const lp_code *code, const char *path,
                            GError **error)
{
    g_autofree char *name = lp_kept_source_name(LP_SOURCE_JUDGED, code->build, path);
    gboolean is_kept = FALSE;
    g_autoptr(GBytes) text = lp_source_as_built(places, code, path, &is_kept, NULL);
    if (!text || is_kept || lp_keep_bytes(places->files_dir, name, text, error))
        return TRUE;

    g_prefix_error(error, "cannot copy %s into the recording: ", path);
    return FALSE;
}

static gboolean keep_sources(const lp_source_places *places, const lp_codes *all, GError **error)
{
    const GPtrArray *codes = lp_codes_all(all);
    for (unsigned i = 0; i < codes->len; i++) {
        const lp_code *code = codes->pdata[i];
        GHashTableIter sources;
        g_hash_table_iter_init(&sources, code->sources);
        for (void *path; g_hash_table_iter_next(&sources, NULL, &path);)
            if (!keep_source(places, code, path, error))
                return FALSE;
    }
    return TRUE;
}

static gboolean keep_all(const lp_source_places *places, const lp_codes *all, gboolean with_sources,
                         GError **error)
{
    if (with_sources && !keep_sources(places, all, error))
        return FALSE;
    return lp_keep_debug_files(all, places->files_dir, error);
}

gboolean lp_keep_files_of(const lp_codes *all, const char *files_dir, gboolean with_sources,
                          uid_t owner, GError **error)
{
    return keep_all(&(lp_source_places){files_dir, NULL, owner}, all, with_sources, error);
}

gboolean lp_keep_files(const lp_question *question, gboolean with_sources, GError **error)
{
    lp_source_places places = places_of(question);
    return keep_all(&places, question->profile->codes, with_sources, error);
}

/* The codes that were built from a file. */
static GPtrArray *users_of(const lp_profile *profile, const char *module, const char *file)
{
    const GPtrArray *codes = lp_codes_all(profile->codes);
    g_autoptr(GPtrArray) users = g_ptr_array_new();
    for (unsigned i = 0; i < codes->len; i++) {
        lp_code *code = codes->pdata[i];
        if ((!module || code->path.text == module) && g_hash_table_contains(code->sources, file))
            g_ptr_array_add(users, code);
    }

    /* A call into MPI has the caller's file, but the library's module. */
    if (module && users->len == 0)
        return users_of(profile, NULL, file);
    return g_steal_pointer(&users);
}

/* Their counts stand beside one text, so it must be that of them all. */
static GBytes *common_text(const lp_question *question, const GPtrArray *users, const char *file,
                           GError **error)
{
    lp_source_places places = places_of(question);
    g_autoptr(GBytes) common = NULL;
    for (unsigned i = 0; i < users->len; i++) {
        const lp_code *code = users->pdata[i];
        gboolean is_kept = FALSE;
        g_autoptr(GBytes) text = lp_source_as_built(
            &places, code, g_hash_table_lookup(code->sources, file), &is_kept, error);
        if (!text)
            return NULL;

        if (common && !g_bytes_equal(common, text)) {
            g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_OTHER_VERSION,
                        "the binaries were built from different versions of %s, so its "
                        "text is left out.",
                        file);
            return NULL;
        }
        if (!common)
            common = g_steal_pointer(&text);
    }
    return g_steal_pointer(&common);
}

GPtrArray *lp_source_read(const lp_question *question, const char *module, const char *file,
                          GError **error)
{
    if (question->withholds_sources) {
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                    "Source text is left out, as --no-source asks.");
        return NULL;
    }

    g_autoptr(GPtrArray) users = users_of(question->profile, module, file);
    if (users->len == 0) {
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                    "No recorded code comes from %s.", file);
        return NULL;
    }

    g_autoptr(GBytes) text = common_text(question, users, file, error);
    if (!text)
        return NULL;

    const char *path = g_hash_table_lookup(((const lp_code *)users->pdata[0])->sources, file);
    g_autofree char *checksum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, text);
    g_hash_table_insert(question->profile->sources_read,
                        lp_source_locate(question->source_map, path),
                        (char *)g_intern_string(checksum));

    size_t size = 0;
    const char *bytes = g_bytes_get_data(text, &size);
    return lp_split_source(bytes, size);
}

lp_cell lp_source_line(const lp_question *question, const char *module, const char *file,
                       unsigned line)
{
    g_autoptr(GPtrArray) lines = lp_source_read(question, module, file, NULL);
    return lp_text(lines && line > 0 && line <= lines->len ? g_strchug(lines->pdata[line - 1])
                                                           : NULL);
}

void lp_add_source_error(lp_notes *notes, const GError *error)
{
    if (!error)
        return;

    gboolean is_stale = g_error_matches(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_OTHER_VERSION);
    lp_note_add(notes, LP_ON_SOURCES, is_stale ? LP_WARNING : LP_REMARK, "%s", error->message);
}

void lp_add_source_note(lp_notes *notes, const lp_question *question, const char *module,
                        const char *file)
{
    /* Nobody expects the sources of the C library. */
    if (question->withholds_sources || (module && lp_is_system_file(module)))
        return;

    /* Nothing tells which version of its source generated code was compiled from. */
    if (g_strcmp0(module, LP_JIT_MODULE) == 0)
        return;

    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) lines = lp_source_read(question, module, file, &error);
    if (lines)
        return;

    /* Sources go missing by the folder, so one sentence does for all. */
    if (g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT))
        lp_note_add(notes, LP_ON_SOURCES, LP_REMARK,
                    "The sources of some lines are not found; if they have moved, use --source-map "
                    "OLD=NEW.");
    else
        lp_add_source_error(notes, error);
}
