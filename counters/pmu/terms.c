#include "counters/pmu/terms.h"

#include <hwloc.h>

static const char *const word_names[] = {"config", "config1", "config2", NULL};

static char *read_entry(const char *pmu_dir, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(pmu_dir, folder, name, NULL);
    char *text = NULL;
    if (strchr(name, '/') || !g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    return g_strstrip(text);
}

/* Such as "config:0-7,32-35"; or NULL. */
static char *format_of(const char *pmu_dir, const char *name)
{
    if (g_strv_contains(word_names, name))
        return g_strconcat(name, ":0-63", NULL);
    return read_entry(pmu_dir, "format", name);
}

gboolean lp_term_exists(const char *pmu_dir, const char *name)
{
    g_autofree char *format = format_of(pmu_dir, name);
    return format != NULL;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *list_terms(const char *pmu_dir)
{
    g_autofree char *path = g_build_filename(pmu_dir, "format", NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(names, g_strdup("config"));
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_ptr_array_add(names, g_strdup(name));

    g_ptr_array_sort(names, by_name);
    g_ptr_array_add(names, NULL);
    return g_strjoinv(", ", (char **)names->pdata);
}

/* The word of lp_configs that a format names, and its bits; NULL if we cannot set them. */
static uint64_t *locate(const char *format, lp_configs *configs, uint64_t *mask)
{
    g_auto(GStrv) parts = g_strsplit(format, ":", 2);
    if (g_strv_length(parts) != 2)
        return NULL;

    hwloc_bitmap_t bits = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(bits, parts[1]);
    *mask = 0;
    for (unsigned bit = 0; bit < 64; bit++)
        *mask |= (uint64_t)hwloc_bitmap_isset(bits, bit) << bit;
    hwloc_bitmap_free(bits);

    for (size_t i = 0; *mask && word_names[i]; i++)
        if (g_str_equal(parts[0], word_names[i]))
            return &configs->words[i];
    return NULL;
}

/* A term's bits need not be neighbours: AMD's event has 0-7 and 32-35. */
static uint64_t spread(uint64_t value, uint64_t mask)
{
    uint64_t word = 0;
    for (unsigned bit = 0; bit < 64; bit++) {
        if (mask >> bit & 1) {
            word |= (value & 1) << bit;
            value >>= 1;
        }
    }
    return word;
}

static gboolean parse_number(const char *text, guint64 most, guint64 *value)
{
    if (g_ascii_strncasecmp(text, "0x", 2) == 0)
        return g_ascii_string_to_unsigned(text + 2, 16, 0, most, value, NULL);
    return g_ascii_string_to_unsigned(text, 10, 0, most, value, NULL);
}

gboolean lp_term_apply(const char *pmu_dir, const char *term, lp_configs *configs, GError **error)
{
    g_autofree char *name = g_strndup(term, strcspn(term, "="));
    g_autofree char *format = format_of(pmu_dir, name);
    if (!format) {
        g_autofree char *known = list_terms(pmu_dir);
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE,
                    "this PMU has no term or event '%s'; its terms are %s", name, known);
        return FALSE;
    }

    uint64_t mask = 0, *word = locate(format, configs, &mask);
    if (!word) {
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE,
                    "lastprof cannot set the term '%s', which lies in %s", name, format);
        return FALSE;
    }

    const char *equals = strchr(term, '=');
    guint64 value = 1, most = G_MAXUINT64 >> (64 - __builtin_popcountll(mask));
    if (equals && !parse_number(equals + 1, most, &value)) {
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE,
                    "%s takes a number from 0 to %#" G_GINT64_MODIFIER "x, not '%s'", name, most,
                    equals + 1);
        return FALSE;
    }
    *word = (*word & ~mask) | spread(value, mask);
    return TRUE;
}

char **lp_terms_of_event(const char *pmu_dir, const char *name)
{
    g_autofree char *terms = read_entry(pmu_dir, "events", name);
    return terms ? g_strsplit(terms, ",", -1) : NULL;
}
