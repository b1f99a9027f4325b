/* The native runs of `record` and `run`. Each function returns the wait status of its last run, or
 * -1 if the program never started. */
#pragma once

#include "cli/launch/record_options.h"
#include "cli/launch/session.h"

/* Into the session's file. */
int lp_sample_once(const lp_session *session, const lp_record_options *options, GError **error);

/* For --rotate. */
int lp_sample_periods(const lp_session *session, const lp_record_options *options, GError **error);

/* For --repeat. */
int lp_sample_repeats(const lp_session *session, const lp_record_options *options, GError **error);
