/* What lastprof says on stderr, and the exit statuses that go with it. */
#pragma once

#include "analysis/base/note.h"

enum { LP_EXIT_FAILURE = 1, LP_EXIT_USAGE = 2 };

void lp_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

void lp_warn(const char *message);

/* Says each of an array of char *. */
void lp_say_all(const GPtrArray *sentences);

void lp_say_notes(const lp_notes *notes);

/* Says the error. Returns 2 if it is wrong usage, else 1. */
int lp_fail(const GError *error);

/* Flushes stdout, and returns the status to exit with: a failure if output was lost. */
int lp_finish_output(int status);

/* For commands that start a program. Returns 125, 126 or 127. */
int lp_fail_before_start(const GError *error);
