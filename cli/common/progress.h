/* A line on a terminal's stderr that says what takes so long. It appears after a second. */
#pragma once

#include "analysis/model/question.h"

/* `doing` is a literal, such as "reading the recording". A question, which may be NULL, gets a
 * meter of how far its queries have come. */
void lp_progress_begin(const char *doing, lp_question *question);

/* Takes the line away; call it before any output. lp_say does. */
void lp_progress_end(void);
