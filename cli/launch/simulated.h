/* Puts a finished simulation into the session's file, or else a note on why it is of no use. */
#pragma once

#include "cli/launch/record_options.h"
#include "cli/launch/session.h"
#include "sampling/simulate/valgrind.h"

/* Into an empty file. */
void lp_record_simulation_alone(const lp_session *session, const lp_record_options *asked,
                                const lp_valgrind *valgrind, uint64_t start_ns);

/* After the native run. */
void lp_add_simulation(const lp_session *session, const lp_record_options *asked,
                       const lp_valgrind *valgrind, const char *scratch_dir);
