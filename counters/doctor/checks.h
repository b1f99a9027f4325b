/* What `lastprof doctor` finds, as a list of lp_check. */
#pragma once

#include <glib.h>

typedef enum {
    LP_CHECK_INFO,
    LP_CHECK_OK,
    LP_CHECK_WARNING, /* lastprof works, with less */
    LP_CHECK_FAILED,  /* nothing can be counted, or a counter gives wrong numbers */
} lp_check_status;

typedef enum { LP_FOR_NOTHING, LP_FOR_COUNTING, LP_FOR_SAMPLING, LP_FOR_LINES } lp_trust_use;

typedef enum { LP_UNTESTED, LP_TRUSTED, LP_DISTRUSTED } lp_trust;

typedef struct {
    char *name;
    lp_check_status status;
    char *finding;
    char *fix;                 /* or NULL */
    double expected, measured; /* of an event; else NAN */
    const char *unit;          /* of those; or NULL */
    double skid_instructions;  /* or NAN */
    gboolean is_detail;        /* for a bug report, not for the terminal */
    gboolean is_long;          /* its finding is a list, to be broken into lines */

    /* Of a check that gives a verdict on an event or a metric: */
    char *subject;
    lp_trust_use use;
    lp_trust trust;
} lp_check;

GPtrArray *lp_checks_new(void);

/* The list owns the result. The fix is kept only for a warning or a failure. */
lp_check *lp_checks_add(GPtrArray *checks, const char *name, lp_check_status status,
                        const char *fix, const char *finding, ...) G_GNUC_PRINTF(5, 6);

void lp_check_set_verdict(lp_check *check, const char *subject, lp_trust_use use, lp_trust trust);

/* "counting", "sampling" or "lines"; NULL for LP_FOR_NOTHING. */
const char *lp_trust_use_name(lp_trust_use use);

/* Cuts the folders off paths outside the system's own, as they can name people and projects. */
void lp_checks_hide_paths(GPtrArray *checks);

gboolean lp_checks_failed(const GPtrArray *checks);
