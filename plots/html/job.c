#include "plots/html/job.h"

#include "plots/html/data.h"

enum { MOST_MATRIX_SIZE = 64 };

json_t *lp_html_steps(const lp_step_list *steps)
{
    if (!steps)
        return json_null();

    json_t *listed = json_array();
    for (unsigned i = 0; i < steps->listed->len; i++) {
        const lp_job_step *step = g_array_index(steps->listed, lp_listed_step, i).step;
        json_array_append_new(listed, json_pack("{s:i, s:o, s:i, s:i, s:o}", "step", step->number,
                                                "command", lp_html_text(step->command), "count",
                                                step->count, "ranks", step->ranks, "seconds",
                                                lp_html_cell(lp_number(step->seconds))));
    }
    return json_pack("{s:o, s:i}", "listed", listed, "others", steps->others);
}

json_t *lp_html_causes(const lp_balance *balance)
{
    json_t *causes = json_array();
    for (unsigned i = 0; balance && i < balance->cause_count; i++) {
        const lp_cause *cause = &balance->causes[i];
        json_array_append_new(causes, json_pack("{s:o, s:o, s:o, s:o}", "function",
                                                lp_html_text(cause->function), "module",
                                                lp_html_text(cause->module), "file",
                                                lp_html_text(cause->file), "line",
                                                lp_html_cell(lp_number(cause->line))));
    }
    return causes;
}

static double number_at(const lp_table *table, unsigned row, const char *column)
{
    return fmax(lp_table_get(table, row, column).number, 0);
}

json_t *lp_html_matrix(const lp_profile *profile, const lp_table *matrix)
{
    if (!matrix || matrix->rows->len == 0)
        return json_null();

    double ranks = (double)profile->job_size;
    for (unsigned row = 0; row < matrix->rows->len; row++) {
        ranks = fmax(ranks, number_at(matrix, row, "rank") + 1);
        ranks = fmax(ranks, number_at(matrix, row, "peer") + 1);
    }

    /* The table may have joined ranks already, and none of its rows must be split. */
    double joined = fmax(number_at(matrix, 0, "ranks_each"), 1);
    double each = joined * ceil(ranks / joined / MOST_MATRIX_SIZE);
    size_t size = (size_t)ceil(ranks / each);

    g_autofree struct {
        double bytes, messages;
    } *sums = g_malloc0_n(size * size, sizeof *sums);
    for (unsigned row = 0; row < matrix->rows->len; row++) {
        size_t sender = MIN((size_t)(number_at(matrix, row, "rank") / each), size - 1);
        size_t receiver = MIN((size_t)(number_at(matrix, row, "peer") / each), size - 1);
        sums[sender * size + receiver].bytes += number_at(matrix, row, "mpi_sent_bytes");
        sums[sender * size + receiver].messages += number_at(matrix, row, "mpi_sent_messages");
    }

    json_t *cells = json_array();
    for (size_t i = 0; i < size * size; i++)
        if (sums[i].bytes > 0 || sums[i].messages > 0)
            json_array_append_new(cells, json_pack("[i, i, o, o]", (int)(i / size), (int)(i % size),
                                                   lp_html_cell(lp_number(sums[i].bytes)),
                                                   lp_html_cell(lp_number(sums[i].messages))));
    return json_pack("{s:i, s:o, s:o}", "size", (int)size, "ranksEach",
                     lp_html_cell(lp_number(each)), "cells", cells);
}
