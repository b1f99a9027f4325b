#include "plots/tables/fields.h"

#include "plots/base/text.h"
#include "plots/tables/cell_text.h"

/* A longer key is written whole, but moves only the rest of its own row. */
enum { WIDEST_ALIGNED_KEY = 48 };

/* The room of a function's name, before which values give way. A path gets two thirds of it. */
enum { AMPLE_NAME = 56, FAIR_NAME = 36, LEAST_NAME = 24 };

/* How soon a column goes where there is no room. */
typedef enum { IDLE, SAMPLES, INCLUSIVE, COUNT, INTERVAL, TELLING, FIGURE, NEEDED } worth;

static lp_cell cell_at(const lp_table *table, unsigned row, unsigned index)
{
    return ((const lp_cell *)table->rows->pdata[row])[index];
}

static void free_field(void *field)
{
    if (field)
        g_ptr_array_unref(((lp_grid_field *)field)->texts);
    g_free(field);
}

void lp_fields_clear(lp_fields *fields)
{
    g_ptr_array_unref(fields->values);
    g_ptr_array_unref(fields->keys);
}

static void measure(lp_grid_field *field, unsigned widest)
{
    field->width = lp_text_width(field->column->name);
    for (unsigned row = 0; row < field->texts->len; row++) {
        unsigned width = lp_text_width(field->texts->pdata[row]);
        if (width <= widest)
            field->width = MAX(field->width, width);
    }
}

/* `blank`, if not NULL, stands for every cell. */
static void add_field(lp_fields *fields, const lp_table *table, unsigned index, const char *blank)
{
    const lp_column *column = lp_table_column(table, index);
    lp_grid_field *field = g_new(lp_grid_field, 1);
    *field = (lp_grid_field){column, index, 0, g_ptr_array_new_with_free_func(g_free)};

    double largest = lp_largest_in_column(table, index);
    for (unsigned row = 0; row < table->rows->len; row++) {
        lp_cell cell = blank ? lp_text(blank) : cell_at(table, row, index);
        g_ptr_array_add(field->texts, lp_cell_text_with_unit(column, cell, largest));
    }

    gboolean is_key = lp_column_is_key(column);
    measure(field, is_key ? WIDEST_ALIGNED_KEY : G_MAXUINT);
    g_ptr_array_add(is_key ? fields->keys : fields->values, field);
}

static gboolean has_cells(const lp_table *table, unsigned index)
{
    for (unsigned row = 0; row < table->rows->len; row++)
        if (!lp_cell_is_empty(cell_at(table, row, index)))
            return TRUE;
    return FALSE;
}

lp_fields lp_all_fields(const lp_table *table)
{
    lp_fields fields = {g_ptr_array_new_with_free_func(free_field),
                        g_ptr_array_new_with_free_func(free_field), 0};
    for (unsigned i = 0; i < table->columns->len; i++) {
        const lp_column *column = lp_table_column(table, i);
        gboolean says_something = table->rows->len ? has_cells(table, i) : !column->detail;
        if (says_something && !column->quiet && column->role != LP_ROLE_PROSE)
            add_field(&fields, table, i, NULL);
    }

    int first_key = lp_table_find_role(table, LP_ROLE_KEY);
    if (fields.keys->len == 0 && first_key >= 0)
        add_field(&fields, table, (unsigned)first_key, "[none]");
    return fields;
}

static const char *last_parts(const char *path, unsigned parts)
{
    for (const char *at = path + strlen(path); at > path; at--)
        if (at[-1] == '/' && --parts == 0)
            return at;
    return path;
}

/* Maps each ending of so many parts to its path, or to NULL if several paths have it. */
static GHashTable *endings_of(const GPtrArray *paths, unsigned parts)
{
    GHashTable *endings = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < paths->len; i++) {
        const char *ending = last_parts(paths->pdata[i], parts);
        void *other = NULL;
        gboolean is_known = g_hash_table_lookup_extended(endings, ending, NULL, &other);
        gboolean is_shared = is_known && g_strcmp0(other, paths->pdata[i]) != 0;
        g_hash_table_insert(endings, (void *)ending, is_shared ? NULL : paths->pdata[i]);
    }
    return endings;
}

/* A path keeps only the folders that tell it from the others. */
static void drop_folders(lp_grid_field *field)
{
    g_autoptr(GPtrArray) paths = field->texts;
    field->texts = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(field->texts, (int)paths->len);

    for (unsigned parts = 1, left = paths->len; left > 0; parts++) {
        g_autoptr(GHashTable) endings = endings_of(paths, parts);
        for (unsigned i = 0; i < paths->len; i++) {
            const char *ending = last_parts(paths->pdata[i], parts);
            gboolean is_clear = ending == paths->pdata[i] || g_hash_table_lookup(endings, ending);
            if (is_clear && !field->texts->pdata[i]) {
                field->texts->pdata[i] = g_strdup(ending);
                left--;
            }
        }
    }
}

/* What is simulated is exact, and cycles from a model have the noise of the time beside them. */
static gboolean only_repeats(const lp_column *column)
{
    gboolean is_modelled_cycles =
        column->provenance == LP_BY_MODEL && column->unit == LP_UNIT_CYCLES;
    return column->detail && (column->provenance == LP_BY_SIMULATION || is_modelled_cycles);
}

/* Only shares can stand in for counts, and those of `stat` may be nowhere but in this table. */
static gboolean can_spare_values(const lp_table *table)
{
    int share = lp_table_find_role(table, LP_ROLE_SHARE);
    if (table->rows->len == 0)
        return TRUE;
    return share >= 0 && lp_table_column(table, share)->provenance != LP_BY_COUNTING &&
           lp_table_find_role(table, LP_ROLE_SPREAD) < 0;
}

static worth worth_of(const lp_table *table, const lp_grid_field *field)
{
    const lp_column *column = field->column;
    if (column->is_asked_for || column->role == LP_ROLE_SHARE || column->type == LP_TEXT ||
        lp_column_is_key(column))
        return NEEDED;
    if (lp_largest_in_column(table, field->index) == 0 || only_repeats(column))
        return column->role == LP_ROLE_IDENTITY ? TELLING : IDLE;

    if (column->is_telling)
        return TELLING;
    if (column->role == LP_ROLE_SAMPLES)
        return SAMPLES;
    if (column->detail)
        return column->is_inclusive ? INCLUSIVE : INTERVAL;
    return column->type == LP_INTEGER || column->decimals == 0 ? COUNT : FIGURE;
}

static unsigned width_of_keys(const lp_fields *fields, unsigned name_room)
{
    unsigned width = 0;
    for (unsigned i = 0; i < fields->keys->len; i++) {
        const lp_grid_field *key = fields->keys->pdata[i];
        unsigned room = key->column->wording == LP_CODE_PATH ? 2 * name_room / 3 : name_room;
        width += MIN(key->width, room) + (i > 0 ? LP_FIELD_GAP : 0);
    }
    return width;
}

static gboolean is_too_wide(const lp_fields *fields, unsigned name_room, unsigned width)
{
    unsigned used = width_of_keys(fields, name_room);
    for (unsigned i = 0; i < fields->values->len; i++)
        used += ((const lp_grid_field *)fields->values->pdata[i])->width + LP_FIELD_GAP;
    return used > width;
}

/* Whether the values overflow even a second block of rows, which has only the first key. */
static gboolean needs_third_block(const lp_fields *fields, unsigned width)
{
    const lp_grid_field *key = fields->keys->len ? fields->keys->pdata[0] : NULL;
    unsigned used = key ? MIN(key->width, LEAST_NAME) : 0;
    for (unsigned i = lp_values_that_fit(fields, 0, width); i < fields->values->len; i++)
        used += ((const lp_grid_field *)fields->values->pdata[i])->width + LP_FIELD_GAP;
    return used > width;
}

static gboolean lacks_room(const lp_fields *fields, worth kind, unsigned width)
{
    /* Such figures are what the table is for, so they may go on below. */
    gboolean has_telling_figures = FALSE;
    for (unsigned i = 0; i < fields->values->len; i++) {
        const lp_column *column = ((const lp_grid_field *)fields->values->pdata[i])->column;
        has_telling_figures |= column->is_telling && column->type != LP_TEXT;
    }

    if (kind < TELLING)
        return is_too_wide(fields, kind < COUNT ? AMPLE_NAME : FAIR_NAME, width);
    if (has_telling_figures)
        return needs_third_block(fields, width);
    return is_too_wide(fields, LEAST_NAME, width);
}

/* Counts go from the left, as those of the probes that were asked for come last. Of the telling
 * figures the widest goes first, and of all others the last. -1 if none is of that kind. */
static int next_to_go(const lp_table *table, const GPtrArray *values, worth kind)
{
    int found = -1;
    unsigned widest = 0;
    for (unsigned i = 0; i < values->len; i++) {
        const lp_grid_field *field = values->pdata[i];
        if (worth_of(table, field) != kind || (kind == TELLING && field->width < widest))
            continue;
        if (kind == COUNT)
            return (int)i;

        found = (int)i;
        widest = field->width;
    }
    return found;
}

static void drop_values(const lp_table *table, lp_fields *fields, worth kind, unsigned width)
{
    gboolean go_together = kind != COUNT && kind < TELLING;
    gboolean goes = lacks_room(fields, kind, width);
    for (int i; goes && (i = next_to_go(table, fields->values, kind)) >= 0;) {
        g_ptr_array_remove_index(fields->values, (unsigned)i);
        fields->hidden += table->rows->len > 0;
        goes = go_together || lacks_room(fields, kind, width);
    }
}

/* Keys that only describe the first one, as `depth` does a loop, leave their room to figures. */
static void move_traits_to_values(lp_fields *fields)
{
    GPtrArray *keys = fields->keys;
    for (unsigned i = 1; i < keys->len;) {
        const lp_grid_field *first = keys->pdata[0], *key = keys->pdata[i];
        if (first->column->wording != LP_CODE_PATH || !key->column->is_telling) {
            i++;
            continue;
        }

        g_ptr_array_add(fields->values, keys->pdata[i]);
        keys->pdata[i] = NULL;
        g_ptr_array_remove_index(keys, i);
    }
}

static gboolean is_constant(const lp_grid_field *field)
{
    for (unsigned row = 1; row < field->texts->len; row++)
        if (!g_str_equal(field->texts->pdata[row], field->texts->pdata[0]))
            return FALSE;
    return field->texts->len > 1;
}

/* Shows the last key in the gaps of an earlier one that is a path too, if there is one. */
static gboolean move_into_gaps(const lp_table *table, const GPtrArray *keys)
{
    const lp_grid_field *last = keys->pdata[keys->len - 1];
    for (unsigned i = 0; last->column->wording == LP_CODE_PATH && i + 1 < keys->len; i++) {
        lp_grid_field *key = keys->pdata[i];
        if (key->column->wording != LP_CODE_PATH)
            continue;

        for (unsigned row = 0; row < table->rows->len; row++) {
            if (!lp_cell_is_empty(cell_at(table, row, key->index)))
                continue;
            g_free(key->texts->pdata[row]);
            key->texts->pdata[row] = g_strdup(last->texts->pdata[row]);
        }
        measure(key, LP_TABLE_WIDTH);
        return TRUE;
    }
    return FALSE;
}

/* A module is needed only by rows without a file, and a host only if there are several. */
static void drop_last_key(const lp_table *table, lp_fields *fields, unsigned width)
{
    GPtrArray *keys = fields->keys;
    if (keys->len <= 2 || !is_too_wide(fields, FAIR_NAME, width))
        return;

    if (move_into_gaps(table, keys) || is_constant(keys->pdata[keys->len - 1])) {
        g_ptr_array_remove_index(keys, keys->len - 1);
        fields->hidden++;
    }
}

static gboolean is_duration_again(const lp_table *table, const lp_grid_field *field)
{
    int duration = lp_table_find_role(table, LP_ROLE_DURATION);
    if (duration < 0 || field->column->unit != LP_UNIT_NS || table->rows->len == 0)
        return FALSE;

    for (unsigned row = 0; row < table->rows->len; row++) {
        double ns = cell_at(table, row, field->index).number;
        if (!(fabs(ns - 1e9 * cell_at(table, row, (unsigned)duration).number) <= 1))
            return FALSE;
    }
    return lp_largest_in_column(table, field->index) > 0;
}

lp_fields lp_fitting_fields(const lp_table *table, unsigned width)
{
    lp_fields fields = lp_all_fields(table);
    for (unsigned i = 0; i < fields.keys->len; i++) {
        lp_grid_field *key = fields.keys->pdata[i];
        if (key->column->wording == LP_CODE_PATH)
            drop_folders(key);
        measure(key, G_MAXUINT);
        key->width = MIN(key->width, width);
    }
    if (!can_spare_values(table))
        return fields;

    for (unsigned i = fields.values->len; i-- > 0;)
        if (is_duration_again(table, fields.values->pdata[i]))
            g_ptr_array_remove_index(fields.values, i);

    for (worth kind = IDLE; kind < NEEDED; kind++) {
        if (kind == COUNT) {
            drop_last_key(table, &fields, width);
            move_traits_to_values(&fields);
        }
        drop_values(table, &fields, kind, width);
    }
    return fields;
}

void lp_drop_further_keys(const lp_fields *fields)
{
    if (fields->keys->len == 0)
        return;

    const GPtrArray *texts = ((const lp_grid_field *)fields->keys->pdata[0])->texts;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned row = 0; row < texts->len; row++)
        if (!g_hash_table_add(seen, texts->pdata[row]))
            return;
    g_ptr_array_set_size(fields->keys, 1);
}

unsigned lp_values_that_fit(const lp_fields *fields, unsigned first, unsigned width)
{
    unsigned used = width_of_keys(fields, LEAST_NAME), count = 0;
    for (; first + count < fields->values->len; count++) {
        used += ((const lp_grid_field *)fields->values->pdata[first + count])->width + LP_FIELD_GAP;
        if (used > width && count > 0)
            break;
    }
    return count;
}

/* The one that can best spare a column; NULL if none can. */
static lp_grid_field *widest_key(const lp_fields *fields)
{
    lp_grid_field *widest = NULL;
    unsigned most = 0;
    for (unsigned i = 0; i < fields->keys->len; i++) {
        lp_grid_field *key = fields->keys->pdata[i];
        unsigned weight = key->column->wording == LP_CODE_PATH ? 3 * key->width : 2 * key->width;
        gboolean can_shrink = key->column->type == LP_TEXT &&
                              key->column->wording != LP_IDENTIFIER &&
                              key->width > lp_text_width(key->column->name);
        if (can_shrink && weight > most) {
            widest = key;
            most = weight;
        }
    }
    return widest;
}

void lp_narrow_keys(const lp_fields *fields, int room)
{
    while ((int)width_of_keys(fields, G_MAXINT) > room && widest_key(fields))
        widest_key(fields)->width--;
}
