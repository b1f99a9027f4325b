/* The sentences that say how far to trust a table. */
#pragma once

#include "analysis/model/question.h"
#include "analysis/query/group.h"
#include "analysis/query/keys.h"

/* Appends which ranks are missing, what is wrong with the files, and what
 * the recorders noted. */
void lp_add_recording_notes(lp_notes *notes, const lp_profile *profile);

/* What was not measured, multiplexed or throttled. */
void lp_add_counter_notes(lp_notes *notes, const lp_profile *profile);

/* What the samples are, what they miss, and which binaries lack names or lines. */
void lp_add_sampling_notes(lp_notes *notes, const lp_question *question,
                           const lp_grouping *grouping);

/* The last of those. */
void lp_add_module_notes(lp_notes *notes, const lp_profile *profile, const lp_grouping *grouping);

/* On code that is in no file and has no names, and how to name it. */
void lp_add_generated_code_notes(lp_notes *notes, const lp_profile *profile,
                                 const lp_grouping *grouping);

/* How many stacks are truncated, and why. */
void lp_add_stack_notes(lp_notes *notes, const lp_profile *profile, const lp_grouping *grouping);

/* In their place, for a counts-only recording. */
void lp_add_counting_notes(lp_notes *notes, const lp_profile *profile);

/* On how the heap's columns are estimated, if they are. */
void lp_add_heap_note(lp_notes *notes, const lp_profile *profile);
