#include "analysis/annotate/annotation.h"

#include "analysis/loops/study.h"
#include "analysis/query/columns.h"
#include "analysis/query/query.h"
#include "analysis/ranks/balance.h"
#include "counters/catalog/suggest.h"

enum { MOST_BY_DEFAULT = 5, LEAST_PERCENT_BY_DEFAULT = 2 };

/* What gets one listing of source. */
typedef struct {
    const char *function, *file, *module;
    double percent;
} subject;

typedef struct {
    const lp_question *question;
    const lp_annotation_request *request;
    lp_annotation *result;
    GStrv where; /* the request's, and the name's */
    gboolean of_files;
} annotator;

void lp_annotation_free(lp_annotation *annotation)
{
    g_ptr_array_unref(annotation->listings);
    lp_notes_free(annotation->notes);
    g_ptr_array_unref(annotation->tables);
    g_clear_pointer(&annotation->hot_loops, g_ptr_array_unref);
    g_free(annotation);
}

static lp_table *own(const annotator *a, lp_table *table)
{
    if (table)
        g_ptr_array_add(a->result->tables, table);
    return table;
}

static void refuse_name(const annotator *a, GError **error)
{
    g_autoptr(lp_table) all =
        lp_query_run(a->question, &(lp_query){.by = "line", .where = a->request->where}, error);
    if (!all)
        return;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < all->rows->len; i++) {
        const char *function = lp_table_get(all, i, "function").text,
                   *file = lp_table_get(all, i, "file").text;
        char *both[] = {lp_without_parameters(function), file ? g_path_get_basename(file) : NULL};
        for (size_t j = 0; j < G_N_ELEMENTS(both) && both[j]; j++) {
            if (g_hash_table_contains(seen, both[j])) {
                g_free(both[j]);
                continue;
            }
            g_hash_table_add(seen, both[j]);
            g_ptr_array_add(names, both[j]);
        }
    }
    g_autofree char *suggestion = lp_suggest(a->request->name, names);
    g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                "no function or file named '%s' has samples%s%s", a->request->name,
                a->request->where ? " that match --where" : "",
                *suggestion ? suggestion
                            : "; 'lastprof report DIR --by function' lists those that do");
}

static void set_where(annotator *a, const char *key, const char *name)
{
    GPtrArray *all = g_ptr_array_new();
    for (char *const *each = a->request->where; each && *each; each++)
        g_ptr_array_add(all, g_strdup(*each));
    a->of_files = g_str_equal(key, "file");
    g_ptr_array_add(
        all,
        g_strconcat(key, "=", name + (a->of_files && g_str_has_prefix(name, "./") ? 2 : 0), NULL));
    g_ptr_array_add(all, NULL);
    g_strfreev(a->where);
    a->where = (GStrv)g_ptr_array_free(all, FALSE);
}

static lp_table *find_lines(annotator *a, GError **error)
{
    static const char *const keys[] = {"function", "file", "symbol"};
    if (!a->request->name) {
        /* A library's spinning is nothing that a user can change. */
        gboolean waits = !a->request->where && lp_profile_is_parallel(a->question->profile);
        lp_query query = {.by = "line",
                          .where =
                              waits ? (char *[]){"activity=compute", NULL} : a->request->where};
        return own(a, lp_query_run(a->question, &query, error));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        set_where(a, keys[i], a->request->name);
        lp_query query = {.by = "line", .where = a->where, .self_only = TRUE};
        lp_table *lines = own(a, lp_query_run(a->question, &query, error));
        if (!lines || lines->rows->len > 0)
            return lines;
    }
    refuse_name(a, error);
    return NULL;
}

/* Unlike `--by line`, one row for a line that several functions share, as in a template. */
static lp_table *tabulate_file_lines(const annotator *a, GError **error)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_ptr_array_add(keys, (void *)lp_key_find("file", NULL));
    g_ptr_array_add(keys, (void *)lp_key_find("line", NULL));
    g_autoptr(lp_filter) filter = lp_filter_parse(a->where, NULL);
    lp_filter_ignore_case(filter);
    lp_group_options options = {
        .keys = keys, .filter = filter, .interval_ns = 1000000000, .self_only = TRUE};
    g_autoptr(lp_grouping) grouping = lp_group_samples(a->question, &options, error);
    return grouping ? own(a, lp_tabulate(a->question->profile, keys, grouping)) : NULL;
}

static int compare_subjects(const void *left, const void *right)
{
    double a = ((const subject *)left)->percent, b = ((const subject *)right)->percent;
    return (a < b) - (a > b);
}

static GArray *find_subjects(const annotator *a, const lp_table *lines)
{
    GArray *subjects = g_array_new(FALSE, FALSE, sizeof(subject));
    for (unsigned i = 0; i < lines->rows->len; i++) {
        if (!a->request->name && lp_row_is_own(lines, i))
            continue;

        subject found = {.file = lp_table_get(lines, i, "file").text};
        if (!a->of_files) {
            found.function = lp_table_get(lines, i, "function").text;
            found.module = lp_table_get(lines, i, "module").text;
        }
        unsigned at = 0;
        for (const subject *known = (const subject *)subjects->data; at < subjects->len; at++)
            if (known[at].function == found.function && known[at].file == found.file &&
                known[at].module == found.module)
                break;
        if (at == subjects->len)
            g_array_append_val(subjects, found);
        g_array_index(subjects, subject, at).percent +=
            fmax(lp_table_get(lines, i, "percent").number, 0);
    }
    g_array_sort(subjects, compare_subjects);
    if (!a->request->name && subjects->len > 1) {
        unsigned kept = 1;
        while (kept < MIN(subjects->len, MOST_BY_DEFAULT) &&
               g_array_index(subjects, subject, kept).percent >= LEAST_PERCENT_BY_DEFAULT)
            kept++;
        g_array_set_size(subjects, kept);
    }
    return subjects;
}

/* FALSE if there are none to be had. `listed` has the routines that are there already. */
static gboolean add_instructions(const annotator *a, const lp_listing_input *input,
                                 const subject *s, GHashTable *listed)
{
    g_autoptr(GArray) routines = lp_sampled_routines(input, s->function, s->file, s->module);
    for (unsigned i = 0; i < routines->len; i++) {
        lp_sampled_routine sampled = g_array_index(routines, lp_sampled_routine, i);
        g_autoptr(GError) error = NULL;
        if (!lp_binary_write_text(sampled.code->binary, sampled.routine, &error)) {
            lp_note_add(input->notes, LP_ON_NAMES, LP_REMARK, "Instructions are left out: %s",
                        error->message);
            return FALSE;
        }

        if (g_hash_table_add(listed, (void *)sampled.routine))
            g_ptr_array_add(a->result->listings, lp_list_instructions(input, sampled));
    }
    return routines->len > 0;
}

static int compare_listings(const void *left, const void *right)
{
    double a = (*(lp_listing *const *)left)->percent, b = (*(lp_listing *const *)right)->percent;
    return (a < b) - (a > b);
}

static gboolean add_listings(annotator *a, GError **error)
{
    const lp_table *lines = find_lines(a, error);
    if (!lines)
        return FALSE;

    /* If code cannot be decoded, its listing says so. */
    a->result->hot_loops = lp_study_loops(a->question, a->request->where, NULL);

    lp_notes *notes = a->result->notes;
    lp_listing_input source = {a->question, a->of_files ? tabulate_file_lines(a, error) : lines,
                               notes, a->result->hot_loops};
    lp_listing_input code = source;
    /* Not narrowed to the name: the instructions of what is inlined there must not look idle. */
    if (source.table && a->request->with_instructions)
        code.table =
            own(a, lp_query_run(a->question,
                                &(lp_query){.by = "address", .where = a->request->where}, error));
    if (!code.table)
        return FALSE;
    g_autoptr(GArray) subjects = find_subjects(a, lines);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < subjects->len; i++) {
        const subject *s = &g_array_index(subjects, subject, i);
        if (!a->request->with_instructions || !add_instructions(a, &code, s, listed))
            g_ptr_array_add(a->result->listings,
                            lp_list_source(&source, s->function, s->file, s->module));
    }
    g_ptr_array_sort(a->result->listings, compare_listings);
    lp_notes_copy(notes, lines->notes, LP_REMARK, NULL);
    return TRUE;
}

lp_annotation *lp_annotate(const lp_question *question, const lp_annotation_request *request,
                           GError **error)
{
    g_autoptr(lp_annotation) result = g_new(lp_annotation, 1);
    *result = (lp_annotation){g_ptr_array_new_with_free_func((GDestroyNotify)lp_listing_free),
                              lp_notes_new(),
                              g_ptr_array_new_with_free_func((GDestroyNotify)lp_table_free), NULL};
    annotator a = {.question = question, .request = request, .result = result};
    gboolean done = add_listings(&a, error);
    g_strfreev(a.where);
    return done ? g_steal_pointer(&result) : NULL;
}
