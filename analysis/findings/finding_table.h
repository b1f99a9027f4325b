/* Findings as a table, with the columns of docs/findings.md. */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/query/query.h"

/* A row for each that is worthwhile. */
lp_table *lp_tabulate_findings(const lp_findings *findings);

/* Finds them first. Of the query, only `where` and `sort` count. */
lp_table *lp_query_findings(const lp_question *question, const lp_query *query, GError **error);

/* Such a table as `file`, `line` and one `message`, for an editor. */
lp_table *lp_finding_messages(const lp_table *findings);
