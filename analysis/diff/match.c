#include "analysis/diff/match.h"

#include "analysis/sources/sources.h"

#include <stdlib.h>

/* An edit that replaces more lines than this at once is not followed. */
enum { MOST_EDITED_LINES = 200 };

typedef enum { SOURCE, MODULE, PATH_KINDS } path_kind;

/* A profile's view of a source file or a binary. All texts are interned. */
typedef struct {
    const char *path, *base_name;
    const char *shared;    /* what it is called in all profiles; NULL until it is paired */
    GHashTable *functions; /* name -> its first line, or 0 */
    const lp_profile *profile;
    GPtrArray *text; /* of a source, once it is needed; empty if it cannot be had */
} unit;

struct lp_matcher {
    GPtrArray *units;              /* owns those of all profiles */
    GHashTable *known[PATH_KINDS]; /* shared name -> GPtrArray of its units, the oldest first */
    GHashTable *own[PATH_KINDS];   /* the current profile's path -> unit */
    gboolean lacked_text;
};

static void free_unit(void *data)
{
    unit *u = data;
    g_hash_table_unref(u->functions);
    g_clear_pointer(&u->text, g_ptr_array_unref);
    g_free(u);
}

lp_matcher *lp_matcher_new(void)
{
    lp_matcher *matcher = g_new0(lp_matcher, 1);
    matcher->units = g_ptr_array_new_with_free_func(free_unit);
    for (unsigned kind = 0; kind < PATH_KINDS; kind++) {
        matcher->known[kind] =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
        matcher->own[kind] = g_hash_table_new(NULL, NULL);
    }
    return matcher;
}

void lp_matcher_free(lp_matcher *matcher)
{
    for (unsigned kind = 0; kind < PATH_KINDS; kind++) {
        g_hash_table_unref(matcher->known[kind]);
        g_hash_table_unref(matcher->own[kind]);
    }
    g_ptr_array_unref(matcher->units);
    g_free(matcher);
}

static unit *unit_of(lp_matcher *matcher, const lp_profile *profile, path_kind kind,
                     const char *path)
{
    unit *u = g_hash_table_lookup(matcher->own[kind], path);
    if (u || !path)
        return u;
    const char *slash = strrchr(path, '/');
    u = g_new(unit, 1);
    *u = (unit){.path = path,
                .base_name = lp_text(slash ? slash + 1 : path).text,
                .functions = g_hash_table_new(NULL, NULL),
                .profile = profile};
    g_ptr_array_add(matcher->units, u);
    g_hash_table_insert(matcher->own[kind], (void *)path, u);
    return u;
}

static void list_units(lp_matcher *matcher, const lp_profile *profile, const lp_code *code)
{
    unit *module = unit_of(matcher, profile, MODULE, code->path.text);
    GHashTableIter spots;
    g_hash_table_iter_init(&spots, code->spots);
    for (void *found; g_hash_table_iter_next(&spots, NULL, &found);) {
        const lp_spot *spot = found;
        if (spot->is_named)
            g_hash_table_insert(module->functions, (void *)spot->symbol.text, NULL);
        unit_of(matcher, profile, SOURCE, spot->file.text);
        unit *source = unit_of(matcher, profile, SOURCE, spot->function_file.text);
        if (source)
            g_hash_table_insert(source->functions, (void *)spot->function.text,
                                GUINT_TO_POINTER(spot->function_line));
    }
}

static unsigned common_ending(const char *a, const char *b)
{
    size_t i = strlen(a), j = strlen(b);
    unsigned length = 0;
    for (; i > 0 && j > 0 && a[i - 1] == b[j - 1]; i--, j--)
        length++;
    return length + (i == 0 && j == 0);
}

/* From 0 to 1, of the unit that has fewer. */
static double common_functions(const unit *a, const unit *b)
{
    if (g_hash_table_size(a->functions) > g_hash_table_size(b->functions))
        return common_functions(b, a);
    double count = 0;
    GHashTableIter names;
    g_hash_table_iter_init(&names, a->functions);
    for (void *name; g_hash_table_iter_next(&names, &name, NULL);)
        count += g_hash_table_contains(b->functions, name);
    return count / MAX(g_hash_table_size(a->functions), 1);
}

/* Above 0 if they may be the same. */
typedef double likeness(const unit *old, const unit *new);

static double as_moved(const unit *old, const unit *new)
{
    return old->base_name != new->base_name
               ? 0
               : common_ending(old->path, new->path) + common_functions(old, new) / 2;
}

static double as_renamed(const unit *old, const unit *new)
{
    return common_functions(old, new) - 0.3;
}

typedef struct {
    const unit *old;
    unit *new;
    double score;
} pair;

static int best_first(const void *left, const void *right)
{
    const pair *a = left, *b = right;
    if (a->score != b->score)
        return a->score < b->score ? 1 : -1;
    return a->new != b->new ? strcmp(a->new->path, b->new->path)
                            : strcmp(a->old->path, b->old->path);
}

/* One to one. `free_names` holds the shared names that are still to be had. */
static void pair_up(const lp_matcher *matcher, path_kind kind, GHashTable *free_names,
                    likeness *score)
{
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(pair));
    g_autoptr(GList) olds = g_hash_table_get_values(free_names);
    g_autoptr(GList) news = g_hash_table_get_values(matcher->own[kind]);
    for (const GList *new = news; new; new = new->next)
        for (const GList *old = olds; old && !((unit *)new->data)->shared; old = old->next) {
            pair p = {old->data, new->data, score(old->data, new->data)};
            if (p.score > 0)
                g_array_append_val(pairs, p);
        }
    g_array_sort(pairs, best_first);
    for (unsigned i = 0; i < pairs->len; i++) {
        const pair *p = &g_array_index(pairs, pair, i);
        if (!p->new->shared && g_hash_table_remove(free_names, p->old->shared))
            p->new->shared = p->old->shared;
    }
}

static void name_units(lp_matcher *matcher, path_kind kind)
{
    g_autoptr(GHashTable) free_names = g_hash_table_new(NULL, NULL);
    GHashTableIter all;
    g_hash_table_iter_init(&all, matcher->known[kind]);
    for (void *name, *units; g_hash_table_iter_next(&all, &name, &units);)
        g_hash_table_insert(free_names, name,
                            g_ptr_array_index((GPtrArray *)units, ((GPtrArray *)units)->len - 1));
    pair_up(matcher, kind, free_names, as_moved);
    pair_up(matcher, kind, free_names, as_renamed);
    g_hash_table_iter_init(&all, matcher->own[kind]);
    for (void *found; g_hash_table_iter_next(&all, NULL, &found);) {
        unit *u = found;
        if (!u->shared) {
            g_autofree char *name =
                g_strdup_printf("%u %s", g_hash_table_size(matcher->known[kind]), u->path);
            u->shared = lp_text(name).text;
            g_hash_table_insert(matcher->known[kind], (void *)u->shared, g_ptr_array_new());
        }
        g_ptr_array_add(g_hash_table_lookup(matcher->known[kind], u->shared), u);
    }
}

void lp_matcher_turn_to(lp_matcher *matcher, const lp_profile *profile)
{
    for (unsigned kind = 0; kind < PATH_KINDS; kind++)
        g_hash_table_remove_all(matcher->own[kind]);
    const GPtrArray *codes = lp_codes_all(profile->codes);
    for (unsigned i = 0; i < codes->len; i++)
        list_units(matcher, profile, codes->pdata[i]);
    for (unsigned kind = 0; kind < PATH_KINDS; kind++)
        name_units(matcher, kind);
}

static gboolean same_line(const GPtrArray *old, unsigned i, const GPtrArray *new, unsigned j)
{
    if (i < 1 || j < 1 || i > old->len || j > new->len)
        return FALSE;
    const char *a = old->pdata[i - 1], *b = new->pdata[j - 1];
    return g_str_equal(a + strspn(a, " "), b + strspn(b, " "));
}

/* The fewest lines to skip until both agree again. A lone brace agrees too easily. */
static gboolean find_agreement(const GPtrArray *old, unsigned i, const GPtrArray *new, unsigned j,
                               unsigned *removed, unsigned *added)
{
    for (unsigned skipped = 1; skipped <= MOST_EDITED_LINES; skipped++)
        for (*removed = 0; *removed <= skipped; ++*removed) {
            *added = skipped - *removed;
            if (!same_line(old, i + *removed, new, j + *added))
                continue;
            const char *text = new->pdata[j + *added - 1];
            if (text[strspn(text, " {};")])
                return TRUE;
        }
    return FALSE;
}

unsigned lp_align_line(const GPtrArray *old, unsigned old_start, const GPtrArray *new,
                       unsigned new_start, unsigned line)
{
    unsigned i = old_start, j = new_start;
    while (j <= line) {
        unsigned removed = 1, added = 1;
        if (!same_line(old, i, new, j) && !find_agreement(old, i, new, j, &removed, &added))
            break;
        if (line < j + added) /* lines that were replaced pair up in their order */
            return line - j < removed ? i + (line - j) : 0;
        i += removed;
        j += added;
    }
    return i + line > j ? i + line - j : 0;
}

static const GPtrArray *text_of(unit *u)
{
    if (!u->text && !(u->text = lp_source_read(LP_WHOLE_RUN_OF(u->profile), NULL, u->path, NULL)))
        u->text = g_ptr_array_new();
    return u->text;
}

static unsigned start_in(const unit *u, const char *function)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(u->functions, function));
}

/* An inserted line gets a number between two old ones. */
static double shared_line(lp_matcher *matcher, unit *own, const char *function, unsigned line)
{
    const GPtrArray *versions = g_hash_table_lookup(matcher->known[SOURCE], own->shared);
    unsigned start = start_in(own, function), oldest = 0;
    while (start && !start_in(versions->pdata[oldest], function))
        oldest++;
    unit *old = versions->pdata[oldest];
    if (old == own)
        return line;
    unsigned old_start = start ? start_in(old, function) : 1;
    matcher->lacked_text |= start && (!text_of(old)->len || !text_of(own)->len);
    unsigned found = lp_align_line(text_of(old), old_start, text_of(own), MAX(start, 1), line);
    return found ? found : line + 0.5;
}

/* A loop is known by where it begins, since edits move its end. */
static lp_cell shared_loop(lp_matcher *matcher, lp_cell loop, const char *function)
{
    const char *colon = loop.text ? strrchr(loop.text, ':') : NULL;
    g_autofree char *path = colon ? g_strndup(loop.text, colon - loop.text) : NULL;
    unit *own = g_hash_table_lookup(matcher->own[SOURCE], lp_text(path).text);
    if (!colon || !own)
        return loop;
    return (lp_cell){own->shared,
                     shared_line(matcher, own, function, strtoul(colon + 1, NULL, 10))};
}

static const char *text_under(const GPtrArray *keys, const lp_cell *cells, const char *name)
{
    for (unsigned i = 0; i < keys->len; i++)
        if (g_str_equal(((const lp_key *)keys->pdata[i])->name, name))
            return cells[i].text;
    return NULL;
}

void lp_matcher_translate(lp_matcher *matcher, const GPtrArray *keys, lp_cell *cells)
{
    const char *function = text_under(keys, cells, "function");
    unit *source = g_hash_table_lookup(matcher->own[SOURCE], text_under(keys, cells, "file"));
    for (unsigned i = 0; i < keys->len; i++) {
        const lp_key *key = keys->pdata[i];
        const unit *u = g_hash_table_lookup(
            matcher->own[g_str_equal(key->name, "module") ? MODULE : SOURCE], cells[i].text);
        if (g_str_equal(key->name, "line") && source && cells[i].number >= 1)
            cells[i].number = shared_line(matcher, source, function, (unsigned)cells[i].number);
        else if (g_str_equal(key->name, "loop"))
            cells[i] = shared_loop(matcher, cells[i], function);
        else if (key->type == LP_KEY_PATH && u)
            cells[i].text = u->shared;
    }
}

gboolean lp_matcher_lacked_text(const lp_matcher *matcher)
{
    return matcher->lacked_text;
}
