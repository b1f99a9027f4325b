#include "counters/plan/event.h"

lp_event *lp_event_new(lp_spec *spec, char *column, gboolean optional)
{
    lp_event *event = g_new0(lp_event, 1);
    event->spec = spec;
    event->column = column;
    event->period = spec->period;
    event->optional = optional;
    event->encodings = g_array_new(FALSE, FALSE, sizeof(lp_encoding));
    return event;
}

void lp_event_free(lp_event *event)
{
    lp_spec_free(event->spec);
    g_free(event->column);
    g_array_unref(event->encodings);
    g_free(event->formula);
    g_clear_error(&event->missing);
    g_free(event);
}

gboolean lp_event_is_counted(const lp_event *event)
{
    return !event->missing && !event->formula;
}

const lp_encoding *lp_event_encoding(const lp_event *event, unsigned kind)
{
    for (unsigned i = 0; i < event->encodings->len; i++)
        if (g_array_index(event->encodings, lp_encoding, i).kind == kind)
            return &g_array_index(event->encodings, lp_encoding, i);
    return NULL;
}
