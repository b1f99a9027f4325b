/* What a column holds. Code decides by its unit, role and provenance, never by its name. */
#pragma once

#include "recording/records.h"

typedef enum { LP_TEXT, LP_INTEGER, LP_REAL } lp_column_type;

typedef enum {
    LP_UNIT_NONE, /* a count, a ratio, or no figure at all */
    LP_UNIT_NS,
    LP_UNIT_SECONDS,
    LP_UNIT_CYCLES,
    LP_UNIT_BYTES,
    LP_UNIT_PERCENT,
} lp_unit;

typedef enum {
    LP_ROLE_FIGURE,   /* any that is none of the following */
    LP_ROLE_KEY,      /* says what the row is, not what was measured */
    LP_ROLE_IDENTITY, /* the number of a rank, process or thread */
    LP_ROLE_SHARE,    /* of the first event's total */
    LP_ROLE_DURATION, /* of the row */
    LP_ROLE_MISSES,   /* or faults */
    LP_ROLE_RATIO,    /* such as IPC, which does not add up */
    LP_ROLE_SPREAD,   /* of the first event over ranks or threads */
    LP_ROLE_PROSE,    /* a phrase, which a terminal puts below its row */

    /* These say how far to trust another column. */
    LP_ROLE_SAMPLES,
    LP_ROLE_RUNNING,
    LP_ROLE_BOUND, /* of its 95% interval */
} lp_role;

/* What kind of text, which tells what it can spare where there is no room. */
typedef enum {
    LP_WORDS,
    LP_IDENTIFIER, /* nothing, as users type it */
    LP_CODE_NAME,  /* parameters, template arguments and scopes */
    LP_CODE_PATH,  /* its folders; a line may follow it */
    LP_DATA_PATH,  /* its middle */
} lp_wording;

typedef struct {
    const char *name;
    lp_column_type type;
    int decimals; /* of a real number, on a terminal */
    lp_unit unit;
    lp_role role;
    lp_provenance provenance; /* 0 if it holds no figure, or one of several origins */
    gboolean is_inclusive;    /* with all that the row's code calls */
    gboolean detail;          /* it is among the first to go where there is no room */
    gboolean is_telling;      /* it outlasts the counts on a terminal; a key, it describes a loop */
    gboolean quiet;           /* a terminal always leaves it out */
    gboolean is_asked_for;    /* the rows are sorted by it, so even a narrow terminal shows it */
    const char *about;        /* the figure that it qualifies or includes; its name for others */
    lp_wording wording;
} lp_column;

static inline gboolean lp_column_is_key(const lp_column *column)
{
    return column->role == LP_ROLE_KEY;
}

static inline gboolean lp_column_qualifies(const lp_column *column)
{
    return column->role >= LP_ROLE_SAMPLES;
}

/* The columns that go with a figure's: X_samples, X_running, X_low, X_high and X_inclusive. */
lp_column lp_samples_column(lp_column figure);
lp_column lp_running_column(lp_column figure);
lp_column lp_low_column(lp_column figure);
lp_column lp_high_column(lp_column figure);
lp_column lp_inclusive_column(lp_column figure);

/* As in a recording: "ns", "cycles" and so on; "count" for LP_UNIT_NONE. */
const char *lp_unit_name(lp_unit unit);

/* LP_UNIT_NONE for NULL, and for one that this version does not know. */
lp_unit lp_unit_named(const char *name);

/* Whether it was not measured in the run itself. */
static inline gboolean lp_stands_in(lp_provenance provenance)
{
    return provenance >= LP_BY_SIMULATION;
}

/* What goes before the name of such a figure in a sentence: "simulated " or "estimated ". "" for
 * one that was measured. */
const char *lp_provenance_prefix(lp_provenance provenance);
