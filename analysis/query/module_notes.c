#include "analysis/model/activity.h"
#include "analysis/query/notes.h"
#include "analysis/sources/debug_copies.h"
#include "recording/files.h"
#include "recording/sourceless.h"
#include "symbols/dwarf/trim.h"

/* Less than this share of the run is not worth a sentence. */
#define NOTABLE 0.02

enum { MOST_MODULE_NOTES = 3 };

static double gap_of(const lp_coverage *coverage)
{
    return fmax(coverage->nameless, coverage->lineless);
}

static int compare_gaps(const void *left, const void *right)
{
    const lp_coverage *a = left, *b = right;
    if (gap_of(a) != gap_of(b))
        return gap_of(a) < gap_of(b) ? 1 : -1;
    if (a->weight != b->weight)
        return a->weight < b->weight ? 1 : -1;
    return strcmp(a->code->path.text, b->code->path.text);
}

static const char *what_is_lost(unsigned lacks)
{
    if (lacks & LP_PART_SYMBOLS)
        return "names";
    if (lacks & LP_PART_CODE && lacks & LP_PART_DWARF)
        return "lines or loops";
    return lacks & LP_PART_CODE ? "loops or instructions" : "lines";
}

/* On what --max-size has kept out of the recording; or NULL. */
static char *limit_note(const lp_profile *profile, const lp_code *code, double percent)
{
    const char *path = code->path.text;
    unsigned lost = code->binary ? lp_binary_lacks(code->binary) : code->copy_lacks;
    gboolean is_sourceless = lp_is_sourceless(profile->folder->files_dir);
    gboolean may_be_withheld = is_sourceless && (lost | code->copy_lacks) == LP_PART_DWARF;
    if (may_be_withheld && !lp_is_system_file(path))
        return g_strdup_printf("The lines of %s need the original as it is: its debug information "
                               "embeds source text, which --no-source leaves out, or found no room "
                               "within --max-size.",
                               path);
    if (lost)
        return g_strdup_printf("%s (%.0f%%) has no %s: --max-size left no room for %s, and the "
                               "original has changed or gone.",
                               path, percent, what_is_lost(lost), lp_trim_parts_text(lost));
    if (!code->binary || lp_is_system_file(path))
        return NULL;

    unsigned unkept = code->copy_lacks;
    if (!lp_debug_files_fit(code, profile->folder->files_dir))
        unkept |= LP_PART_DWARF;
    if (!unkept)
        return NULL;
    return g_strdup_printf("--max-size leaves no room for %s of %s, so reports need the original "
                           "as it is.",
                           lp_trim_parts_text(unkept), path);
}

/* Why names or lines are missing for another reason, and how to get them; or NULL. */
static char *gap_of_binary(const lp_coverage *coverage)
{
    lp_binary *binary = coverage->code->binary;
    if (!lp_binary_has_sections(binary))
        return g_strdup("has no names: its section headers are gone; run it as the linker wrote "
                        "it, without sstrip, --strip-sections or a packer");

    gboolean is_stripped = !lp_binary_has_symbols(binary);
    gboolean lacks_lines = coverage->lineless > coverage->weight / 2;
    const char *missing = lp_binary_missing_file(binary);
    if (missing && (is_stripped || lacks_lines) && !lp_is_system_file(coverage->code->path.text))
        return g_strdup_printf("%s, and its debug file %s is missing or from another build; put it "
                               "beside the binary, or install its debug package",
                               is_stripped ? "is stripped" : "has no line information", missing);

    if (is_stripped)
        return g_strdup("is stripped; for names and lines install its debug package, or build it "
                        "with -g and do not strip it");
    if (coverage->nameless >= gap_of(coverage) / 2)
        return g_strdup("has code without symbols; build it with -g, and do not strip it with -x");
    return lacks_lines ? g_strdup("has no line information; build it with -g") : NULL;
}

static char *gap_note(const lp_profile *profile, const lp_coverage *coverage, double percent)
{
    const lp_code *code = coverage->code;
    g_autofree char *fault = NULL;
    if (code->binary)
        fault = gap_of_binary(coverage);
    else if (profile->is_imported)
        fault = g_strdup("has no names: it was not found; import again with --symfs DIR");
    else
        fault = g_strdup("has no names: it is not in the recording, and the file has changed or "
                         "gone");
    return fault ? g_strdup_printf("%s (%.0f%%) %s.", code->path.text, percent, fault) : NULL;
}

/* A dwz file or a .dwo holds the functions, but not the lines. */
static char *inlining_note(const lp_coverage *coverage, double percent)
{
    const lp_code *code = coverage->code;
    const char *missing = code->binary ? lp_binary_missing_file(code->binary) : NULL;
    gboolean has_lines = coverage->lineless < coverage->weight / 2;
    if (!missing || !has_lines)
        return NULL;
    return g_strdup_printf(
        "%s (%.0f%%) lacks the names of inlined functions: %s is missing or from "
        "another build; put it back, and report again.",
        code->path.text, percent, missing);
}

void lp_add_module_notes(lp_notes *notes, const lp_profile *profile, const lp_grouping *grouping)
{
    g_autoptr(GList) all = g_list_sort(g_hash_table_get_values(grouping->coverage), compare_gaps);
    unsigned told = 0;
    for (const GList *at = all; at && told < MOST_MODULE_NOTES; at = at->next) {
        const lp_coverage *coverage = at->data;
        const lp_code *code = coverage->code;
        double total = grouping->totals[lp_profile_first(profile)->index].weight;
        double share = coverage->weight / total, gap = gap_of(coverage) / total;

        /* Nobody rebuilds their MPI library to see where it spins, or lastprof. */
        if (!(share >= NOTABLE) || !code->is_file || lp_code_is_runtime((lp_code *)code) ||
            strstr(code->path.text, "/liblastprof"))
            continue;

        g_autofree char *note = limit_note(profile, code, 100 * share);
        if (!note && gap >= NOTABLE)
            note = gap_note(profile, coverage, 100 * gap);
        if (!note && grouping->needs & LP_NEEDS_PLACE)
            note = inlining_note(coverage, 100 * share);
        if (note)
            lp_note_add(notes, LP_ON_NAMES, LP_REMARK, "%s", note);
        told += note != NULL;
    }
}

void lp_add_generated_code_notes(lp_notes *notes, const lp_profile *profile,
                                 const lp_grouping *grouping)
{
    double generated = 0, nameless = 0, unmapped = 0;
    GHashTableIter all;
    g_hash_table_iter_init(&all, grouping->coverage);
    for (void *value; g_hash_table_iter_next(&all, NULL, &value);) {
        const lp_coverage *coverage = value;
        const char *path = coverage->code->path.text;
        double total = grouping->totals[lp_profile_first(profile)->index].weight;
        if (g_str_equal(path, "[unknown]"))
            unmapped += coverage->weight / total;
        if (g_str_equal(path, LP_JIT_MODULE) || g_str_has_prefix(path, "[JIT]")) {
            generated += coverage->weight / total;
            nameless += coverage->nameless / total;
        }
    }

    /* A runtime that names most of its code needs no advice. */
    gboolean lacks_names = nameless >= NOTABLE && nameless > generated / 2;
    if (lacks_names && profile->is_imported)
        lp_note_add(notes, LP_ON_NAMES, LP_REMARK,
                    "Generated code (%.0f%%) has no names in a file of perf; record with lastprof, "
                    "which reads a runtime's perf map or jitdump as it runs.",
                    100 * nameless);
    else if (lacks_names)
        lp_note_add(
            notes, LP_ON_NAMES, LP_REMARK,
            "Generated code (%.0f%%) has no names; have its runtime write "
            "/tmp/perf-PID.map or a jitdump file, as Julia does with ENABLE_JITPROFILING=1.",
            100 * nameless);

    if (unmapped >= NOTABLE && !profile->is_imported)
        lp_note_add(notes, LP_ON_NAMES, LP_REMARK,
                    "Some code (%.0f%%) has no names, as it was gone before lastprof could see "
                    "where it came from; let its process run for longer.",
                    100 * unmapped);
}
