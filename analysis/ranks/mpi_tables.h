/* The tables of a recording made with --mpi, each with only the columns that it needs. */
#pragma once

#include "analysis/model/question.h"

gboolean lp_profile_has_mpi_calls(const lp_profile *profile);

/* A row for each `rank` and `peer` that it has sent to, sorted by those: `mpi_sent_messages` and
 * `mpi_sent_bytes`. If those would be more than `most_rows`, a row has `ranks_each` senders and as
 * many receivers, from these two on. */
lp_table *lp_tabulate_mpi_matrix(const lp_question *question, unsigned most_rows, GError **error);

/* By rising `message_size`: `mpi_calls`, `mpi_sent_messages`, `mpi_sent_bytes` and `mpi_ns`. */
lp_table *lp_tabulate_mpi_sizes(const lp_question *question, GError **error);

/* By `mpi_call`, the longest first: `mpi_calls`, `mpi_ns`, `mpi_wait_ns` and the rest of the time
 * as `mpi_transfer_ns`. */
lp_table *lp_tabulate_mpi_time(const lp_question *question, GError **error);
