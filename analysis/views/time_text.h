/* What the summary says of the run's time and memory. */
#pragma once

#include "analysis/model/question.h"

/* "0.125 s" or "61.2 s". */
char *lp_seconds_text(double seconds);

/* "Time: sampled 22%, system 75%, blocked 3%"; NULL if that is not known. `rows` is any table that
 * holds each sample once. */
char *lp_time_split_text(const lp_question *question, const lp_table *rows);

/* The part of the run's time that the first event's samples stand for, from 0 to 1. It is 1 if
 * nothing else is known of that time, and NAN if the event is no measure of time. Here `rows` may
 * be filtered. */
double lp_sampled_share(const lp_question *question, const lp_table *rows);

/* "peak resident size 115 MiB"; NULL if that is not known. */
char *lp_resident_size_text(const lp_profile *profile);

/* "115 MiB" or "1.9 GiB". */
char *lp_memory_text(uint64_t bytes);
