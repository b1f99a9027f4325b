#include "analysis/diff/tabulate.h"

#include "analysis/query/notes.h"

static lp_column measure_column(const lp_diff_measure *measure, const char *suffix, lp_unit unit)
{
    g_autofree char *name = g_strconcat(measure->column, suffix, NULL);
    return (lp_column){.name = lp_text(name).text,
                       .type = LP_REAL,
                       .decimals = 2,
                       .unit = unit,
                       .about = measure->column};
}

static void add_measure_columns(lp_table *table, const lp_diff_measure *measure)
{
    lp_unit unit = measure->is_time ? LP_UNIT_NS : LP_UNIT_NONE;
    lp_table_add_column(table, measure_column(measure, "_base", unit));
    lp_table_add_column(table, measure_column(measure, "_new", unit));

    lp_column change = measure_column(measure, "_change", LP_UNIT_PERCENT);
    lp_table_add_column(table, change);
    lp_table_add_column(table, lp_low_column(change));
    lp_table_add_column(table, lp_high_column(change));

    lp_column verdict = measure_column(measure, "_verdict", LP_UNIT_NONE);
    verdict.type = LP_TEXT;
    lp_table_add_column(table, verdict);
}

/* Returns the next cell. */
static lp_cell *put_change(lp_cell *cell, const lp_change *c)
{
    double figures[] = {c->contrast.base, c->contrast.new, c->percent, c->low, c->high};
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        *cell++ = lp_number(figures[i]);
    *cell++ = lp_text(lp_verdict_names[c->verdict]);
    return cell;
}

lp_table *lp_tabulate_times(const lp_times *times)
{
    lp_table *table = lp_table_new();
    lp_column amount = {.name = "base", .type = LP_INTEGER, .unit = LP_UNIT_NS};
    lp_column change = {.name = "change", .type = LP_REAL, .decimals = 2, .unit = LP_UNIT_PERCENT};

    lp_table_add_column(table, (lp_column){.name = "total", .type = LP_TEXT, .role = LP_ROLE_KEY});
    lp_table_add_column(table, amount);
    amount.name = "new";
    lp_table_add_column(table, amount);
    lp_table_add_column(table, change);
    lp_table_add_column(table, lp_low_column(change));
    lp_table_add_column(table, lp_high_column(change));
    lp_table_add_column(table, (lp_column){.name = "verdict", .type = LP_TEXT});

    for (lp_time time = 0; time < LP_SHOWN_TIMES; time++) {
        lp_cell *cells = lp_table_add_row(table);
        cells[0] = lp_text(lp_time_kinds[time].measure.column);
        put_change(cells + 1, &times->of[time].change);
    }
    return table;
}

void lp_add_time_columns(lp_table *table, const lp_times *times)
{
    for (lp_time time = 0; time < LP_SHOWN_TIMES; time++) {
        const lp_diff_measure *measure = &lp_time_kinds[time].measure;
        gboolean is_an_events_name =
            lp_table_find(table, measure_column(measure, "_base", LP_UNIT_NS).name) >= 0;
        if (is_an_events_name)
            continue;

        unsigned first = table->columns->len;
        add_measure_columns(table, measure);
        for (unsigned row = 0; row < table->rows->len; row++)
            put_change((lp_cell *)table->rows->pdata[row] + first, &times->of[time].change);
    }
}

void lp_add_time_notes(lp_notes *notes, const lp_times *times)
{
    for (lp_time time = 0; time < LP_SHOWN_TIMES; time++) {
        if (!lp_time_is_telling(times, time))
            continue;

        const lp_time_kind *kind = &lp_time_kinds[time];
        const char *verdict = lp_verdict_names[times->of[time].change.verdict];
        g_autofree char *change = lp_change_text(&kind->measure, &times->of[time].change);
        lp_note_add(notes, LP_ON_COMPARISON, LP_REMARK, "%s: from %s%s%s.", kind->label, change,
                    verdict ? ", " : "", verdict ? verdict : "");
    }
}

lp_table *lp_tabulate_diff(const lp_diff *diff)
{
    const GPtrArray *keys = diff->matched->keys;
    lp_table *table = lp_table_new();
    for (unsigned i = 0; i < keys->len; i++)
        lp_table_add_column(table, lp_key_column(keys->pdata[i]));
    lp_table_add_column(table, (lp_column){.name = "verdict", .type = LP_TEXT});
    for (unsigned i = 0; i < diff->measures->len; i++)
        add_measure_columns(table, lp_diff_measure_at(diff, i));

    for (unsigned r = 0; r < diff->rows->len; r++) {
        const lp_diff_row *row = diff->rows->pdata[r];
        lp_cell *cell =
            mempcpy(lp_table_add_row(table), row->matched->cells, keys->len * sizeof *cell);
        *cell++ = lp_text(lp_verdict_names[row->verdict]);
        for (unsigned i = 0; i < diff->measures->len; i++)
            cell = put_change(cell, &row->changes[i]);
    }
    return table;
}

static void add_noise_note(lp_notes *notes, const lp_diff *diff)
{
    gboolean drifts = FALSE;
    g_autoptr(GString) elapsed = g_string_new(NULL);
    for (unsigned i = 0; i < diff->measures->len; i++) {
        const lp_diff_measure *measure = lp_diff_measure_at(diff, i);
        drifts |= measure->drifts;
        if (measure->is_elapsed)
            g_string_append_printf(elapsed, "%s%s", elapsed->len ? ", " : "", measure->column);
    }
    if (lp_diff_has_repeats(diff))
        lp_note_add(notes, LP_ON_COMPARISON, LP_REMARK,
                    "Figures are means of %u base and %u new runs; run-to-run noise decides%s.",
                    diff->runs[LP_BASE], diff->runs[LP_NEW],
                    MIN(diff->runs[LP_BASE], diff->runs[LP_NEW]) > 1
                        ? ""
                        : ", and the lone run is taken to be as noisy as the others");
    else if (drifts)
        lp_note_add(
            notes, LP_ON_COMPARISON, LP_REMARK,
            "With one run a side only sampling noise is known, and intervals cover no more. "
            "Verdicts on times and cycles allow for a machine that drifts by up to %.0f%%; to see "
            "smaller changes, record with --repeat 10.",
            100 * (LP_ASSUMED_DRIFT - 1));
    else
        lp_note_add(notes, LP_ON_COMPARISON, LP_REMARK,
                    "With one run a side only sampling noise is known.");
    if (elapsed->len && !lp_diff_has_repeats(diff))
        lp_note_add(notes, LP_ON_COMPARISON, LP_REMARK,
                    "Only repeats give an interval and a verdict for %s.", elapsed->str);
}

static void add_warnings_of(lp_notes *notes, const lp_profile *profile)
{
    g_autoptr(lp_notes) own = lp_notes_new();
    lp_add_recording_notes(own, profile);
    lp_add_counter_notes(own, profile);
    const char *dir = profile->name;

    /* The columns that a side's own table lacks are nothing to a comparison. */
    for (unsigned i = 0; i < lp_notes_count(own); i++) {
        const lp_note *note = lp_notes_at(own, i);
        if (note->severity >= LP_CAUTION && note->kind != LP_ON_TABLE)
            lp_note_copy(notes, note, dir);
    }
    if (profile->lost > 0)
        lp_note_add(notes, LP_ON_SAMPLES, LP_CAUTION,
                    "%s: %.0f samples were lost, so its rows are a lower bound.", dir,
                    profile->lost);
}

void lp_add_side_warnings(lp_notes *notes, const lp_sides *sides)
{
    for (unsigned i = 0; i < sides->profiles->len; i++)
        add_warnings_of(notes, sides->profiles->pdata[i]);
}

void lp_add_diff_notes(lp_notes *notes, const lp_diff *diff)
{
    const lp_sides *sides = diff->matched->sides;
    lp_add_side_warnings(notes, sides);
    if (diff->rows->len == 0)
        lp_note_add(notes, LP_ON_COMPARISON, LP_REMARK, "There are no samples to compare.");
    add_noise_note(notes, diff);
    if (lp_sides_are_mixed(sides))
        lp_note_add(notes, LP_ON_COMPARISON, LP_REMARK,
                    "Some recordings hold only counts, so the counters' totals are compared.");
    if (diff->matched->lacked_text)
        lp_note_add(notes, LP_ON_COMPARISON, LP_REMARK,
                    "Where a recording lacks its source, lines match by their distance from the "
                    "function's first line; 'run', 'plot' and 'merge' keep sources.");
}

char *lp_measure_text(const lp_diff_measure *measure, double amount)
{
    if (isnan(amount) || !(measure->is_time || measure->is_ipc))
        return lp_count_text(amount);
    if (measure->is_ipc)
        return g_strdup_printf("%.2f", amount);
    return amount >= 1e9
               ? g_strdup_printf("%.3f s", amount / 1e9)
               : g_strdup_printf("%.*f ms", amount > 0 && amount < 1e6 ? 3 : 1, amount / 1e6);
}

char *lp_percent_text(double percent)
{
    if (!isfinite(percent))
        return g_strdup(isnan(percent) ? "-" : "new");
    return g_strdup_printf("%+.*f%%", fabs(percent) < 99.95 ? 1 : 0,
                           fabs(percent) < 0.05 ? 0 : percent);
}

char *lp_interval_text(const lp_change *change)
{
    g_autofree char *low = lp_percent_text(change->low), *high = lp_percent_text(change->high);
    return !isfinite(change->percent) || isnan(change->low) ||
                   (change->low <= -100 && isinf(change->high))
               ? NULL
           : isfinite(change->high) ? g_strdup_printf("%s to %s", low, high)
                                    : g_strdup_printf("%s or more", low);
}

char *lp_change_text(const lp_diff_measure *measure, const lp_change *change)
{
    g_autofree char *base = lp_measure_text(measure, change->contrast.base);
    g_autofree char *new = lp_measure_text(measure, change->contrast.new);
    g_autofree char *percent = lp_percent_text(change->percent);
    return g_strdup_printf("%s to %s (%s)", base, new, percent);
}

static void append_word(GString *text, const char *word)
{
    g_string_append_printf(text, "%s%s", text->len ? " " : "", word);
}

char *lp_diff_row_name(const lp_diff *diff, const lp_diff_row *row, char **place)
{
    const GPtrArray *keys = diff->matched->keys;
    GString *name = g_string_new(NULL), *where = g_string_new(NULL);
    for (unsigned i = 0; i < keys->len; i++) {
        const lp_key *key = keys->pdata[i];
        lp_cell cell = row->matched->cells[i];
        if (lp_cell_is_empty(cell) || (g_str_equal(key->name, "module") && where->len))
            continue;
        g_autofree char *text = !cell.text ? g_strdup_printf("%s %.10g", key->name, cell.number)
                                : key->type == LP_KEY_PATH && keys->len > 1
                                    ? g_path_get_basename(cell.text)
                                    : g_strdup(cell.text);
        if (g_str_equal(key->name, "line"))
            g_string_append_printf(where, ":%.0f", cell.number);
        else
            append_word(key->type == LP_KEY_PATH && keys->len > 1 ? where : name, text);
    }
    if (name->len == 0)
        g_string_assign(name, where->len ? where->str : keys->len ? "[none]" : "total");
    if (g_str_equal(name->str, where->str))
        g_string_truncate(where, 0);
    *place = g_string_free(where, FALSE);
    return g_string_free(name, FALSE);
}
