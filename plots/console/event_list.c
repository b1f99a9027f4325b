#include "plots/console/event_list.h"

#include "counters/doctor/listing.h"

enum { NAMES_IN_A_NOTE = 3 };

static const lp_column columns[] = {
    {"name", LP_TEXT, .role = LP_ROLE_KEY, .wording = LP_IDENTIFIER},
    {"kind", LP_TEXT, .role = LP_ROLE_FIGURE},
    {"counts", LP_TEXT, .role = LP_ROLE_FIGURE},
    {"native", LP_TEXT, .quiet = TRUE},
    {"description", LP_TEXT, .role = LP_ROLE_KEY},
    {"reason", LP_TEXT, .quiet = TRUE},
};

static void add_code_columns(lp_table *table, gboolean is_hybrid)
{
    lp_table_add_column(table, (lp_column){"config", LP_TEXT, .role = LP_ROLE_FIGURE});
    lp_table_add_column(table, (lp_column){"precise", LP_TEXT, .role = LP_ROLE_FIGURE});
    lp_table_add_column(table,
                        (lp_column){"core", LP_TEXT, .role = LP_ROLE_FIGURE, .quiet = !is_hybrid});
}

static void fill_code_cells(lp_cell *cells, const lp_listed *event)
{
    const char *precise = event->precise ? "yes" : "no";
    cells[0] = lp_text(event->config);
    cells[1] = lp_text(event->config ? precise : NULL);
    cells[2] = lp_text(event->core);
}

static void add_row(lp_table *table, const lp_listed *event, lp_event_list_style style)
{
    static const char *const answers[] = {
        [LP_COUNTS_NO] = "no", [LP_COUNTS_PARTLY] = "partly", [LP_COUNTS_YES] = "yes"};
    const char *texts[] = {event->name,   event->kind,        answers[event->counts],
                           event->native, event->description, event->reason};
    lp_cell *row = lp_table_add_row(table);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        row[i] = lp_text(texts[i]);
    if (style.elsewhere)
        fill_code_cells(row + G_N_ELEMENTS(texts), event);
}

/* One note for the reason of events[first], which names the events that share it. */
static void note_reason(lp_table *table, const GPtrArray *events, unsigned first)
{
    const char *reason = ((const lp_listed *)events->pdata[first])->reason;
    g_autoptr(GString) note = g_string_new(NULL);
    unsigned sharing = 0;
    for (unsigned i = first; i < events->len; i++) {
        const lp_listed *event = events->pdata[i];
        if (g_strcmp0(event->reason, reason) == 0 && sharing++ < NAMES_IN_A_NOTE)
            g_string_append_printf(note, "%s%s", note->len ? ", " : "", event->name);
    }
    if (sharing > NAMES_IN_A_NOTE)
        g_string_append_printf(note, " and %u more", sharing - NAMES_IN_A_NOTE);

    /* What many events share explains the table as a whole. */
    lp_note_kind kind = sharing > NAMES_IN_A_NOTE ? LP_ON_TABLE : LP_ON_EVENTS;
    lp_note_add(table->notes, kind, LP_REMARK, "%s: %s.", note->str, reason);
}

lp_table *lp_event_list_table(const GPtrArray *events, lp_event_list_style style)
{
    lp_table *table = lp_table_new();
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        lp_table_add_column(table, columns[i]);
    if (style.elsewhere)
        add_code_columns(table, events->len && ((const lp_listed *)events->pdata[0])->core);

    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    for (unsigned i = 0; i < events->len; i++) {
        lp_listed *event = events->pdata[i];
        if (!style.brief || event->curated || event->counts != LP_COUNTS_NO)
            g_ptr_array_add(shown, event);
    }
    g_autoptr(GHashTable) noted = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < shown->len; i++) {
        const lp_listed *event = shown->pdata[i];
        add_row(table, event, style);
        if (style.for_people && event->reason && g_hash_table_add(noted, event->reason))
            note_reason(table, shown, i);
    }

    if (style.elsewhere) {
        lp_note_add(table->notes, LP_ON_TABLE, LP_REMARK,
                    "%s'yes' means that the CPU has it. A virtual machine may hide it; "
                    "'lastprof doctor' on that node tells.",
                    shown->len < events->len ? "The pattern '*' also lists what does not count. "
                                             : "");
        return table;
    }

    if (shown->len < events->len)
        lp_note_add(table->notes, LP_ON_TABLE, LP_REMARK,
                    "%u presets and native events do not count here; "
                    "\"lastprof events '*'\" lists them too.",
                    events->len - shown->len);
    lp_note_add(table->notes, LP_ON_ANYTHING, LP_REMARK,
                "'yes' means that the kernel opens it. 'lastprof doctor -e EVENT' "
                "finds an event that opens and stays at zero.");
    return table;
}
