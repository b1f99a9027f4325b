#include "cli/common/earlier_output.h"

#include "plots/tables/format.h"

#include <sys/stat.h>
#include <zlib.h>

enum { HEAD_BYTES = 64 << 10 };

#define KEY "(time|rank|host|thread|tid|process|command|cpu|core|l3|numa|package|region)"

/* How each format begins. */
static const struct {
    lp_output_kind kind;
    gboolean is_compressed;
    const char *pattern;
} formats[] = {
    /* A list, a grid, CSV, JSON and Markdown. */
    {LP_STAT_TABLE, FALSE, "[ 0-9.,-]{19}  seconds\\b"},
    {LP_STAT_TABLE, FALSE, " *(seconds\\w* +)*percent(  +\\w+)+?  +" KEY "\\b"},
    {LP_STAT_TABLE, FALSE, " *(\\w+  +)+region\\b.*\\n\\n(.+\\n)*.*The program marked no region"},
    {LP_STAT_TABLE, FALSE, "(\\w+,)*seconds,(\\w+,)*percent,(\\w+,)*\\w+_running\\b"},
    {LP_STAT_TABLE, FALSE, "\\{\"columns\": \\[.*\"seconds\", .*\"percent\", .*_running\""},
    {LP_STAT_TABLE, FALSE,
     "(\\| \\w+ )*\\| (seconds|percent|region) (\\| \\w+ )+\\|\\n(\\|--[:-])*\\|--:\\|"},

    /* Folded stacks, a flame graph, a call graph, pprof, a trace and Callgrind's. */
    {LP_EXPORTED_PROFILE, FALSE, "(?=(?s:.)*;)([^0-9#\\n].* [0-9]+\\n)++.*\\z"},
    {LP_EXPORTED_PROFILE, FALSE, "<svg [^>]* onload='drawFlame\\("},
    {LP_EXPORTED_PROFILE, FALSE,
     "digraph calls \\{\\n  node \\[shape=box style=\"filled,rounded\""},
    {LP_EXPORTED_PROFILE, TRUE, "\\x32\\x00\\x32"},
    {LP_EXPORTED_PROFILE, FALSE, "\\{\"displayTimeUnit\":\"ms\",\"traceEvents\":\\[\\n"},
    {LP_EXPORTED_PROFILE, FALSE, "# callgrind format\\nversion: 1\\ncreator: lastprof "},
};

static gboolean begins_like(const char *pattern, const char *head, int length)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    return g_regex_match_full(regex, head, length, 0, 0, NULL, NULL);
}

gboolean lp_may_replace(const char *path, lp_output_kind kind)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return TRUE;

    /* zlib hands on what is not compressed. */
    gzFile file = gzopen(path, "re");
    if (!file)
        return FALSE;
    g_autofree char *head = g_malloc(HEAD_BYTES);
    int length = gzread(file, head, HEAD_BYTES);
    gboolean is_compressed = !gzdirect(file);
    gzclose(file);

    for (size_t i = 0; length > 0 && i < G_N_ELEMENTS(formats); i++)
        if (formats[i].kind == kind && formats[i].is_compressed == is_compressed &&
            begins_like(formats[i].pattern, head, length))
            return TRUE;
    return FALSE;
}

void lp_refuse_to_replace(const char *path, lp_output_kind kind, GError **error)
{
    static const char *const names[] = {
        [LP_STAT_TABLE] = "table of 'lastprof stat'", [LP_EXPORTED_PROFILE] = "export"};

    g_set_error(
        error, LP_PLOT_ERROR, 0,
        "%s exists, and is no earlier %s; choose another file with -o, or replace it with --force",
        path, names[kind]);
}

char *lp_name_beside(const char *path, const char *job)
{
    g_autofree char *name = g_path_get_basename(path);
    const char *dot = strrchr(name + 1, '.');
    const char *extension = dot ? dot : "";
    int stem_length = (int)(strlen(path) - strlen(extension));

    char *beside = g_strdup_printf("%.*s-%s%s", stem_length, path, job, extension);
    for (unsigned number = 2; g_file_test(beside, G_FILE_TEST_EXISTS); number++) {
        g_free(beside);
        beside = g_strdup_printf("%.*s-%s-%u%s", stem_length, path, job, number, extension);
    }
    return beside;
}
