#include "analysis/sources/source_check.h"

#include "analysis/sources/source_fit.h"
#include "analysis/sources/source_map.h"
#include "analysis/sources/source_mask.h"
#include "analysis/sources/source_md5.h"
#include "analysis/sources/source_policy.h"
#include "recording/files.h"
#include "symbols/elf/source_file.h"

#include <unistd.h>

#define REFUSE(error, ...)                                                                         \
    g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED, __VA_ARGS__)

typedef struct {
    const lp_source_places *places;
    const lp_code *code;
    const char *path; /* as the binary has it */
    GArray *facts;    /* of lp_source_facts; NULL until there is a text to judge */
} wanted_source;

static GBytes *read_bytes(const char *path, GError **error)
{
    char *bytes = NULL;
    gsize size = 0;
    return g_file_get_contents(path, &bytes, &size, error) ? g_bytes_new_take(bytes, size) : NULL;
}

/* The file that `path` stands for on this machine, if a recording may have it read. Sets `found`,
 * and `status` to what holds once it has been read. */
static GBytes *read_from_disk(const lp_source_places *places, const char *path, char **found,
                              struct stat *status, GError **error)
{
    *found = lp_source_locate(places->map, path);
    const char *shown = lp_text(*found).text;
    if (**found != '/' || stat(*found, status) < 0 || !S_ISREG(status->st_mode)) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
                    "The source %s is not found; if it has moved, use --source-map OLD=NEW.",
                    shown);
        return NULL;
    }

    /* The user vouches for where a map leads. */
    gboolean is_mapped = lp_source_map_leads_to(places->map, path, *found) && !strstr(path, "../");
    const char *refusal = lp_source_refusal(*found, is_mapped ? geteuid() : places->owner);
    if (refusal) {
        REFUSE(error, "%s %s, so its text is left out.", shown, refusal);
        return NULL;
    }
    if (status->st_size > LP_MOST_SOURCE_BYTES) {
        REFUSE(error, "The source %s is larger than %d MiB, so its text is left out.", shown,
               LP_MOST_SOURCE_BYTES >> 20);
        return NULL;
    }

    GBytes *text = read_bytes(*found, NULL);
    if (text)
        stat(*found, status);
    else
        REFUSE(error, "The source %s cannot be read, so its text is left out.", shown);
    return text;
}

static const GArray *facts_of(wanted_source *wanted)
{
    if (!wanted->facts)
        wanted->facts = lp_binary_source_facts(wanted->code->binary, wanted->path);
    return wanted->facts;
}

/* After a #line, lines and columns are whatever a generator has made of them. */
static gboolean has_generated_lines(const wanted_source *wanted, const lp_source_facts *facts,
                                    GBytes *text)
{
    if (lp_is_generator_input(wanted->path) || lp_source_redirects_lines(text, NULL))
        return TRUE;
    if (!facts->main_file || g_str_equal(facts->main_file, wanted->path))
        return FALSE;

    struct stat status;
    g_autofree char *found = NULL;
    g_autoptr(GBytes) main_text =
        read_from_disk(wanted->places, facts->main_file, &found, &status, NULL);
    return main_text && lp_source_redirects_lines(main_text, wanted->path);
}

/* Why it is not the text that was compiled, as a phrase; or NULL. */
static char *contradiction(wanted_source *wanted, GBytes *text)
{
    const GArray *all = facts_of(wanted);
    for (unsigned i = 0; i < all->len; i++) {
        const lp_source_facts *facts = &g_array_index(all, lp_source_facts, i);
        if (facts->md5 && !lp_source_has_md5(text, facts->md5))
            return g_strdup("its checksum differs");

        g_autofree char *misfit = lp_source_misfit(text, wanted->path, facts);
        if (misfit && !has_generated_lines(wanted, facts, text))
            return g_steal_pointer(&misfit);
    }
    return NULL;
}

/* The time that the source must not be newer than. A checksum needs no such help. */
static uint64_t latest_time_ns(wanted_source *wanted)
{
    const lp_code *code = wanted->code;
    lp_dated_binary recorded = {code->path.text, code->build_id, code->mtime_ns};
    const GArray *all = facts_of(wanted);
    for (unsigned i = 0; i < all->len; i++) {
        const lp_source_facts *facts = &g_array_index(all, lp_source_facts, i);
        if (!facts->md5)
            return lp_binary_build_time_ns(code->binary, &recorded, facts->directory);
    }
    return all->len ? UINT64_MAX : code->mtime_ns;
}

static GBytes *from_disk(wanted_source *wanted, GError **error)
{
    struct stat status;
    g_autofree char *found = NULL;
    g_autoptr(GBytes) text = read_from_disk(wanted->places, wanted->path, &found, &status, error);
    if (!text)
        return NULL;

    const char *shown = lp_text(found).text;
    uint64_t latest_ns = latest_time_ns(wanted);
    gboolean is_newer = lp_mtime_ns(&status) > latest_ns;
    g_autofree char *evidence = contradiction(wanted, text);
    if (evidence)
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_OTHER_VERSION,
                    "%s %s: %s. So its text is left out; build and record again, or lead "
                    "--source-map to the version that was built.",
                    shown,
                    is_newer ? "is newer than its binary, and has changed"
                             : "has changed since its binary was built",
                    lp_text(evidence).text);
    else if (is_newer)
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_OTHER_VERSION,
                    "%s is newer than its binary, so its text is left out. Build and record "
                    "again; or, if it was only copied, date it back with 'touch -d "
                    "@%" G_GUINT64_FORMAT "'.",
                    shown, latest_ns / 1000000000);
    else
        return g_steal_pointer(&text);
    return NULL;
}

static GBytes *from_recording(wanted_source *wanted, lp_source_copy kind)
{
    g_autofree char *name = lp_kept_source_name(kind, wanted->code->build, wanted->path);
    g_autofree char *path = lp_kept_path(wanted->places->files_dir, name);
    struct stat status;
    if (!path || stat(path, &status) < 0 || status.st_size > LP_MOST_SOURCE_BYTES)
        return NULL;

    g_autoptr(GBytes) text = read_bytes(path, NULL);
    if (!text || kind == LP_SOURCE_JUDGED)
        return g_steal_pointer(&text);

    g_autofree char *evidence = contradiction(wanted, text);
    return evidence ? NULL : g_steal_pointer(&text);
}

GBytes *lp_source_as_built(const lp_source_places *places, const lp_code *code, const char *path,
                           gboolean *is_kept, GError **error)
{
    static const lp_source_copy kinds[] = {LP_SOURCE_JUDGED, LP_SOURCE_RESCUED, LP_SOURCE_OF_ANY};
    wanted_source wanted = {places, code, path, NULL};
    GBytes *text = NULL;
    for (size_t i = 0; !text && i < G_N_ELEMENTS(kinds); i++)
        text = from_recording(&wanted, kinds[i]);

    *is_kept = text != NULL;
    if (!text)
        text = from_disk(&wanted, error);
    g_clear_pointer(&wanted.facts, g_array_unref);
    return text;
}
