/* One event of a plan: what the user asked for, and the ways to count it. */
#pragma once

#include "counters/catalog/spec.h"
#include "counters/pmu/encoding.h"

#define LP_MAX_EVENTS 64

typedef struct {
    lp_spec *spec;
    char *column;
    const char *unit;        /* "ns", "cycles", or NULL for a plain count */
    uint64_t default_period; /* at 1,000 Hz; or LP_PERIOD_PER_CYCLE */
    uint64_t period;         /* 0 until chosen */
    GArray *encodings;       /* of lp_encoding, best first; after probing, one per core kind */
    char *formula;           /* over other events' columns; such an event has no encodings */
    GError *missing;         /* why it cannot be counted here */
    gboolean optional;       /* a default, not named by the user */
    gboolean needs_slots;    /* counts only in a group that LP_SLOTS_EVENT leads */
    gboolean is_proven;      /* a trial has seen it count, on every kind of core */
    /* Set by lp_schedule: */
    unsigned group;      /* from 1; its first event leads. 0 if it is opened on its own */
    unsigned pass;       /* the run of the program that counts it */
    const char *twin_of; /* the column of the event that it repeats in another group */
} lp_event;

/* Takes the spec and the column. It has no encodings yet. */
lp_event *lp_event_new(lp_spec *spec, char *column, gboolean optional);
void lp_event_free(lp_event *event);

/* Whether it is opened: it is neither missing nor a formula. */
gboolean lp_event_is_counted(const lp_event *event);

/* The best encoding for a core kind, or NULL. */
const lp_encoding *lp_event_encoding(const lp_event *event, unsigned kind);
