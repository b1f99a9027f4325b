/* What a summary shows beside the processor's time: a table for each kind of probe. */
#pragma once

#include "analysis/base/table.h"
#include "analysis/model/profile.h"
#include "analysis/model/question.h"

#define LP_MOST_TOPIC_VALUES 4

typedef struct {
    const char *name;  /* of its files in a report */
    const char *title; /* "Heap by line" */
    const char *by;    /* its keys */
    struct {
        const char *column, *label;
    } values[LP_MOST_TOPIC_VALUES]; /* the first ranks the rows; unused ones are NULL */
    const char *if_estimated;       /* says why the first may be an estimate; or NULL */
} lp_topic_kind;

typedef struct {
    const lp_topic_kind *kind;
    lp_table *table; /* only the rows that have some of those values, in that order */
} lp_topic;

/* Ends with a row whose name is NULL. */
extern const lp_topic_kind lp_topic_kinds[];

/* An array of lp_topic, which it owns: those that have rows. */
GArray *lp_topics_of(const lp_question *question, GError **error);

/* The table of the topic of that name, or NULL. */
const lp_table *lp_topic_table(const GArray *topics, const char *name);

/* Appends a phrase on the totals of each probe that has measured. */
void lp_add_probe_totals(GPtrArray *phrases, const lp_profile *profile, const GArray *topics);

/* In an event's unit, for people: "0.301 s", "12.5 MiB", "48,112", "3.20 G"; "-" for NAN. */
char *lp_amount_text(double amount, lp_unit unit);
