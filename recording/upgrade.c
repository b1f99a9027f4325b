#include "recording/upgrade.h"

#include <math.h>

#define CACHES_NOTE "_sim columns are simulated by Callgrind (L1D "

/* Its events and metrics, which had these names and no others. */
static const struct simulated {
    const char *column, *role;
    lp_provenance provenance;
} simulated_columns[] = {
    {"instructions_sim", "instructions", LP_BY_SIMULATION},
    {"l1d_misses_sim", "l1d-misses", LP_BY_SIMULATION},
    {"llc_misses_sim", "cache-misses", LP_BY_SIMULATION},
    {"branch_misses_sim", "branch-misses", LP_BY_SIMULATION},
    {"accesses_sim", "l1d-loads", LP_BY_SIMULATION},
    {"branches_sim", "branches", LP_BY_SIMULATION},
    {"cycles_est", "cycles", LP_BY_MODEL},
    {"ipc_est", "ipc", LP_BY_MODEL},
    {"l1d_mpki_sim", "l1d-mpki", LP_BY_SIMULATION},
    {"llc_mpki_sim", "cache-mpki", LP_BY_SIMULATION},
    {"branch_mpki_sim", "branch-mpki", LP_BY_SIMULATION},
};

typedef struct {
    uint64_t first_bytes, last_bytes;
} caches;

static const struct simulated *find_simulated(const char *column)
{
    for (size_t i = 0; i < G_N_ELEMENTS(simulated_columns); i++)
        if (g_strcmp0(simulated_columns[i].column, column) == 0)
            return &simulated_columns[i];
    return NULL;
}

/* "32.0 KiB", with any kind of space; 0 for "Valgrind's default". */
static uint64_t parse_size(const char *text)
{
    static const char prefixes[] = "KMG";
    char *unit = NULL;
    double number = g_ascii_strtod(text, &unit);
    if (!(number > 0 && number < 1024))
        return 0;

    const char *letter = unit + strcspn(unit, "KMGb");
    const char *prefix = *letter ? strchr(prefixes, *letter) : NULL;
    double factor = prefix ? pow(1024, (double)(prefix - prefixes + 1)) : 1;
    return (uint64_t)round(number * factor);
}

static void read_caches(const char *text, caches *found)
{
    const char *last = strstr(text, ", last level ");

    found->first_bytes = parse_size(text + strlen(CACHES_NOTE));
    if (last)
        found->last_bytes = parse_size(last + strlen(", last level "));
}

static caches upgrade_notes(lp_records *records)
{
    caches found = {0, 0};
    const GPtrArray *notes = lp_records_all(records, LP_NOTE);

    for (unsigned i = 0; i < notes->len; i++) {
        lp_note_record note = *(const lp_note_record *)notes->pdata[i];
        if (note.kind || !note.text)
            continue;

        note.kind = LP_ON_ANYTHING;
        if (g_str_has_prefix(note.text, LP_WARNING_PREFIX))
            note.severity = LP_WARNING;
        if (strstr(note.text, "functions are not named"))
            note.kind = LP_ON_UNNAMED_SCRIPTS;
        if (g_str_has_prefix(note.text, CACHES_NOTE)) {
            note.kind = LP_ON_SIMULATION;
            read_caches(note.text, &found);
        }
        lp_records_put(records, LP_NOTE, &note);
    }
    return found;
}

/* Returns whether some were those of a simulation. */
static gboolean upgrade_events(lp_records *records, caches simulated_caches)
{
    gboolean has_simulation = FALSE;
    const GPtrArray *events = lp_records_all(records, LP_EVENT);

    for (unsigned i = 0; i < events->len; i++) {
        lp_event_record event = *(const lp_event_record *)events->pdata[i];
        if (event.source != LP_EXACT || event.provenance || !event.column)
            continue;

        if (g_str_has_prefix(event.column, "region_"))
            event.traits |= LP_OF_REGIONS;

        const struct simulated *known = find_simulated(event.column);
        if (known) {
            event.role = known->role;
            event.provenance = known->provenance;
            has_simulation = TRUE;
        }
        if (g_str_equal(event.column, "l1d_misses_sim") ||
            g_str_equal(event.column, "llc_misses_sim")) {
            event.first_cache_bytes = simulated_caches.first_bytes;
            event.last_cache_bytes = simulated_caches.last_bytes;
        }
        lp_records_put(records, LP_EVENT, &event);
    }
    return has_simulation;
}

static void upgrade_metrics(lp_records *records)
{
    const GPtrArray *metrics = lp_records_all(records, LP_METRIC);

    for (unsigned i = 0; i < metrics->len; i++) {
        lp_metric_record metric = *(const lp_metric_record *)metrics->pdata[i];
        const struct simulated *known = find_simulated(metric.column);
        if (metric.provenance || !known)
            continue;

        metric.role = known->role;
        metric.provenance = known->provenance;
        lp_records_put(records, LP_METRIC, &metric);
    }
}

void lp_upgrade_records(lp_records *records)
{
    caches simulated_caches = upgrade_notes(records);

    /* Without a simulation, a metric of such a name is the user's. */
    if (upgrade_events(records, simulated_caches))
        upgrade_metrics(records);
}
