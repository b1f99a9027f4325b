/* Chrome's trace events, for Perfetto and speedscope. */
#include "analysis/views/thread_trace.h"
#include "plots/export/export.h"

#include <jansson.h>

typedef struct {
    FILE *out;
    gboolean has_events;
    unsigned process, thread; /* numbers of our own, since pids repeat among hosts */
    const lp_call *open;
    double now_us;
} writer;

static void put_event(writer *w, json_t *event)
{
    json_object_set_new(event, "pid", json_integer(w->process));
    json_object_set_new(event, "tid", json_integer(w->thread));
    fputs(w->has_events ? ",\n" : "\n", w->out);
    json_dumpf(event, w->out, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(event);
    w->has_events = TRUE;
}

static void put_edge(writer *w, const char *phase, const lp_call *call)
{
    put_event(w, json_pack("{s:s,s:s,s:f}", "ph", phase, "name", call->function, "ts", w->now_us));
}

/* Ends the calls that `call` is not within, and begins those down to it. A caller's index is below
 * its callees'. */
static void move_to(writer *w, const lp_call *call)
{
    while (w->open && (!call || w->open->index > call->index)) {
        put_edge(w, "E", w->open);
        w->open = w->open->caller;
    }
    if (w->open == call)
        return;
    move_to(w, call->caller);
    put_edge(w, "B", w->open = call);
}

static void put_name(writer *w, const char *kind, char *name)
{
    put_event(w, json_pack("{s:s,s:s,s:{s:s}}", "ph", "M", "name", kind, "args", "name", name));
    g_free(name);
}

static void begin_thread(writer *w, const lp_table *threads, unsigned row, GHashTable *processes)
{
    move_to(w, NULL);
    double rank = lp_table_get(threads, row, "rank").number;
    const char *command = lp_table_get(threads, row, "command").text,
               *host = lp_table_get(threads, row, "host").text;
    g_autofree char *of_rank = isnan(rank) ? g_strdup("") : g_strdup_printf("rank %.0f: ", rank);
    char *name = g_strdup_printf("%s%s %.0f%s%s", of_rank, command ? command : "process",
                                 lp_table_get(threads, row, "process").number, host ? " on " : "",
                                 host ? host : "");
    unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(processes, name));
    w->process = known ? known : g_hash_table_size(processes) + 1;
    w->thread = row + 1;
    w->now_us = 0;
    if (!known)
        put_name(w, "process_name", g_strdup(name));
    g_hash_table_insert(processes, name, GUINT_TO_POINTER(w->process));
    put_name(w, "thread_name",
             g_strdup_printf("thread %.0f", lp_table_get(threads, row, "thread").number));
}

/* Each slice lasts its CPU time, so the totals are the report's. It follows the one before unless
 * that would leave it behind its own time by more than timers jitter. */
gboolean lp_export_trace(const lp_export *export, FILE *out, GError **error)
{
    if (export->event != lp_profile_first(export->profile)) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "a trace shows time, by the first event; leave out --event");
        return FALSE;
    }
    g_autoptr(lp_timeline) timeline = lp_timeline_new(export->question, &export->query, error);
    if (!timeline)
        return FALSE;
    g_autoptr(GHashTable) processes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    writer w = {.out = out};
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", out);
    for (unsigned i = 0; i < timeline->slices->len; i++) {
        const lp_slice *slice = &g_array_index(timeline->slices, lp_slice, i);
        if (w.thread != slice->thread + 1)
            begin_thread(&w, timeline->threads, slice->thread, processes);
        if (!w.open ||
            1e6 * (slice->start_seconds - 2 * fmax(timeline->slot_seconds, slice->seconds)) >
                w.now_us) {
            move_to(&w, NULL);
            w.now_us = fmax(w.now_us, 1e6 * slice->start_seconds);
        }
        move_to(&w, slice->call);
        w.now_us += 1e6 * slice->seconds;
    }
    move_to(&w, NULL);
    fputs("\n]}\n", out);
    return TRUE;
}
