#include "plots/files/unlisted.h"

#include <sys/stat.h>

/* How the SHA-256 begins of what that version put into every such file. They never change. */
#define PAGE "b91e39fef2c57d46"
#define FLAME_SCRIPT "f23acba8d44b933a"
#define TOPIC_SCRIPT "e16c66c989797af2"
#define INTERVALS_SCRIPT "f85cd169eacebf45"

#define COUNTS_HEADER "*percent,*_running*"

/* A file that is this much younger than its report has been saved again by someone. */
enum { WRITING_S = 30 };

/* NAME.gp with NAME.svg, and NAME.csv. A newer figure needs no row here: the manifest lists it. */
typedef struct {
    const char *set, *name;
    const char *script; /* as above, of the part after its variables; or NULL */
    const char *header; /* a pattern for the table's first line; or NULL */
} figure;

static const figure figures[] = {
    {"report", "functions", "e41e676c28fa63bd", "function,file,*module,percent,*cycles,*"},
    {"report", "lines", "b45e37f24237f841", "file,line,function,*module,percent,*cycles,*"},
    {"report", "misses", "0f83d02bd70cdbbb", NULL},
    {"report", "source", "8faf10abce4c2f84", NULL},
    {"report", "loops", "c37bbcda4b7915c5", "loop,function,depth,*percent,*cycles,*"},
    {"report", "cores", "29c30dcedb4fcdaa", "package,numa,l3,core,cpu,*percent,*cycles,*"},
    {"report", "ranks", "718297c2c621c4c9", "rank,host,binding,compute_seconds_est,*"},
    {"report", "rank_ipc", "52cf06705ab16ca1", NULL},
    {"report", "rank_functions", "1851018bdab8d40e", "rank,seconds_est,activity,function,*"},
    {"report", "intervals", INTERVALS_SCRIPT, NULL},
    {"report", "timeline", "f1dacc37abc46b3f", "time,lane,activity,*,seconds,members,label"},
    {"report", "timeline_ipc", "1e634d6476c74460", NULL},
    {"report", "timeline_misses", "51415ef48346d657", NULL},
    {"report", "heap_size", "1d291fe30c321005", "time,seconds,rank,heap_bytes"},
    {"report", "scripts", TOPIC_SCRIPT, "script_function,script_file,*percent,*cycles,*"},
    {"report", "blocked", TOPIC_SCRIPT, "file,line,*,off_cpu_ns*"},
    {"report", "heap", TOPIC_SCRIPT, "file,line,*,alloc_bytes,*"},
    {"report", "io", TOPIC_SCRIPT, "file,line,*,io_ns*"},
    {"report", "files", TOPIC_SCRIPT, "path,*,io_ns*"},
    {"report", "locks", TOPIC_SCRIPT, "file,line,*,lock_wait_ns*"},
    {"report", "calls", TOPIC_SCRIPT, "function,file,*,call_ns*"},
    {"report", "counts", NULL, COUNTS_HEADER},
    {"diff", "diff", "eba45c59dd08840e", "*verdict,*_base,*_new,*_change,*"},
    {"scaling", "scaling", "be018fa489665343", "function,file,module,workers,seconds_est,*"},
};

typedef struct {
    const char *dir;
    lp_checksums *found;
    time_t scripted; /* when its first script was written; 0 if it has none */
    time_t written;  /* the same for its page, or else as above; 0 if there is no report */
} search;

typedef struct {
    char *name, *text;
    time_t modified;
} file;

static void clear_file(file *read)
{
    g_free(read->name);
    g_free(read->text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(file, clear_file)

/* Its text is empty unless it is a plain file of UTF-8, as all of a report's are. */
static file read_file(const search *s, const char *stem, const char *extension)
{
    char *name = g_strconcat(stem, ".", extension, NULL);
    g_autofree char *path = g_build_filename(s->dir, name, NULL);
    g_autoptr(GMappedFile) mapped = lp_map_plain_file(path);
    const char *bytes = mapped ? g_mapped_file_get_contents(mapped) : NULL;
    size_t size = mapped ? g_mapped_file_get_length(mapped) : 0;

    struct stat status;
    if (!bytes || lstat(path, &status) < 0 || !g_utf8_validate(bytes, size, NULL))
        return (file){name, g_strdup(""), 0};
    return (file){name, g_strndup(bytes, size), MAX(status.st_mtime, 1)};
}

static gboolean accept_unless_late(const search *s, const file *read)
{
    if (!s->written || read->modified > s->written + WRITING_S)
        return FALSE;
    g_hash_table_insert(s->found, g_strdup(read->name),
                        g_compute_checksum_for_string(G_CHECKSUM_SHA256, read->text, -1));
    return TRUE;
}

static gboolean has_checksum(const char *text, const char *beginning)
{
    g_autofree char *checksum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_str_has_prefix(checksum, beginning);
}

/* All pages are the same, but for one line of data. */
static gboolean is_page(const char *text)
{
    static const char opening[] = "<script id=\"data\" type=\"application/json\">\n";
    const char *element = strstr(text, opening);
    const char *rest = element ? strchr(element + strlen(opening), '\n') : NULL;
    if (!rest)
        return FALSE;

    g_autoptr(GString) frame = g_string_new_len(text, element + strlen(opening) - text);
    return has_checksum(g_string_append(frame, rest)->str, PAGE);
}

static gboolean is_flame_graph(const char *text)
{
    const char *script = strstr(text, "<script><![CDATA[");
    return script && g_str_has_prefix(text, "<svg xmlns='http://www.w3.org/2000/svg' width='") &&
           has_checksum(script, FLAME_SCRIPT);
}

/* A line that names it, its variables, and the rest, with blank lines between. */
static gboolean is_script(const file *read, const char *checksum)
{
    g_auto(GStrv) parts = g_strsplit(read->text, "\n\n", 3);
    if (g_strv_length(parts) < 3)
        return FALSE;

    g_autoptr(GRegex) other_line = g_regex_new("\\n(?!\\w+ = )", 0, 0, NULL);
    return g_str_has_prefix(parts[0], "# Written by lastprof. Run it in this folder: gnuplot ") &&
           !strchr(parts[0], '\n') && g_str_has_suffix(parts[0], read->name) &&
           !g_regex_match(other_line, parts[1], 0, NULL) && has_checksum(parts[2], checksum);
}

/* By gnuplot, at the scripts' width, and with the start of this script's command as a label. */
static gboolean is_drawing_of(const char *text, const char *script)
{
    static const char assignment[] = "\ncommand = '";
    const char *command = strstr(script, assignment);
    if (!command)
        return FALSE;

    command += strlen(assignment);
    g_autofree char *label =
        g_strndup(command, strspn(command, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "./_-"));
    const char *end = strstr(text, "</svg>");
    return g_str_has_prefix(text, "<?xml") && strstr(text, "<desc>Produced by GNUPLOT") &&
           strstr(text, "viewBox=\"0 0 760") && strstr(text, label) && end &&
           g_regex_match_simple("^</svg>\\s*\\z", end, 0, 0);
}

/* Every line has as many cells as the first, and ends in LF alone. */
static gboolean is_table(const char *text, const char *header)
{
    g_autofree char *first = g_strndup(text, strcspn(text, "\n"));
    if (!g_pattern_match_simple(header, first) || !g_str_has_suffix(text, "\n"))
        return FALSE;

    unsigned columns = 0, cells = 1;
    gboolean is_quoted = FALSE;
    for (const char *at = text; *at; at++) {
        is_quoted ^= *at == '"';
        if (is_quoted)
            continue;
        if (*at == '\r' || (*at == '\n' && columns && cells != columns))
            return FALSE;

        cells += *at == ',';
        if (*at == '\n') {
            columns = cells;
            cells = 1;
        }
    }
    return TRUE;
}

static void date_by_script(search *s, const figure *kind)
{
    g_auto(file) script = read_file(s, kind->name, "gp");
    if (is_script(&script, kind->script) && (!s->scripted || script.modified < s->scripted))
        s->written = s->scripted = script.modified;
}

static void find_plot(const search *s, const figure *kind)
{
    g_auto(file) script = read_file(s, kind->name, "gp");
    if (!is_script(&script, kind->script) || !accept_unless_late(s, &script))
        return;

    g_auto(file) drawing = read_file(s, kind->name, "svg");
    if (is_drawing_of(drawing.text, script.text))
        accept_unless_late(s, &drawing);
}

/* Tables were written just before the scripts, and there are scripts if there are rows. */
static void find_table(const search *s, const figure *kind)
{
    g_auto(file) table = read_file(s, kind->name, "csv");
    gboolean has_rows = strchr(table.text, '\n') != strrchr(table.text, '\n');
    gboolean belongs = s->scripted ? table.modified >= s->scripted - WRITING_S : !has_rows;
    if (belongs && is_table(table.text, kind->header))
        accept_unless_late(s, &table);
}

/* The page was written last. */
static void find_page(search *s)
{
    g_auto(file) page = read_file(s, "index", "html");
    if (!is_page(page.text))
        return;
    s->written = page.modified;
    accept_unless_late(s, &page);
}

static void find_flame_graph(const search *s)
{
    g_auto(file) graph = read_file(s, "flamegraph", "svg");
    if (is_flame_graph(graph.text))
        accept_unless_late(s, &graph);
}

/* The report of counts without intervals is one table, alone in a folder named report. */
static void date_by_lone_counts(search *s)
{
    g_autofree char *folder = g_path_get_basename(s->dir);
    g_autoptr(GDir) entries = g_str_equal(folder, "report") ? g_dir_open(s->dir, 0, NULL) : NULL;
    if (!entries)
        return;
    for (const char *name; (name = g_dir_read_name(entries));)
        if (name[0] != '.' && !g_str_equal(name, "counts.csv"))
            return;

    g_auto(file) table = read_file(s, "counts", "csv");
    s->written = s->scripted = table.modified;
}

/* The set of a time series beside its CSV file is named for its script. */
static void find_series(search *s, const char *set)
{
    g_autofree char *stem = g_strndup(set, strlen(set) - strlen(".gp"));
    const figure series = {set, stem, INTERVALS_SCRIPT, NULL};
    date_by_script(s, &series);
    find_plot(s, &series);
}

lp_checksums *lp_unlisted_files(const char *dir, const char *set)
{
    search s = {dir, lp_checksums_new(), 0, 0};
    if (g_str_has_suffix(set, ".gp")) {
        find_series(&s, set);
        return s.found;
    }

    const figure *end = figures + G_N_ELEMENTS(figures);
    for (const figure *kind = figures; kind < end; kind++)
        if (kind->script && g_str_equal(kind->set, set))
            date_by_script(&s, kind);
    if (g_str_equal(set, "report")) {
        date_by_lone_counts(&s);
        find_page(&s);
    }

    /* Tables and flame graphs are also what `report` and `export` give the user. */
    if (!s.written)
        return s.found;

    for (const figure *kind = figures; kind < end; kind++) {
        if (kind->script && g_str_equal(kind->set, set))
            find_plot(&s, kind);
        if (kind->header && g_str_equal(kind->set, set))
            find_table(&s, kind);
    }
    if (!g_str_equal(set, "scaling"))
        find_flame_graph(&s);
    return s.found;
}
