/* What `lastprof doctor` finds, as a list of lp_check. */
#pragma once

#include <glib.h>

typedef enum {
    LP_CHECK_INFO,
    LP_CHECK_OK,
    LP_CHECK_WARNING, /* lastprof works, with less */
    LP_CHECK_FAILED,  /* nothing can be counted, or a counter gives wrong numbers */
} lp_check_status;

typedef struct {
    char *name;
    lp_check_status status;
    char *finding;
    char *fix;                 /* or NULL */
    double expected, measured; /* of an event; else NAN */
} lp_check;

GPtrArray *lp_checks_new(void);

/* The list owns the result. The fix is kept only for a warning or a failure. */
lp_check *lp_checks_add(GPtrArray *checks, const char *name, lp_check_status status,
                        const char *fix, const char *finding, ...) G_GNUC_PRINTF(5, 6);

gboolean lp_checks_failed(const GPtrArray *checks);
