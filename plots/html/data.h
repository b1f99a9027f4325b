/* The parts of the page's data. Each has a bounded size and says what it left out. */
#pragma once

#include "analysis/summary/report.h"

#include <jansson.h>

/* Any bytes, shortened if they would swell the page; null for NULL. */
json_t *lp_html_text(const char *bytes);

/* An array of whole sentences, from one of char *. */
json_t *lp_html_sentences(const GPtrArray *sentences);
json_t *lp_html_notes(const lp_notes *notes);

json_t *lp_html_cell(lp_cell cell);

/* How the page's JSON is written. */
#define LP_HTML_JSON_FLAGS (JSON_COMPACT | JSON_REAL_PRECISION(6))

/* Data that the page seldom needs, as a string: its JSON, in zlib's format and then Base64. */
json_t *lp_html_pack(const json_t *data);

/* {columns: [{name, text, decimals, key, qualifies, …}], rows: [[cell]], total}, with the first
 * `most_rows` of `total` rows; null if there are none. */
json_t *lp_html_table(const lp_table *table, unsigned most_rows);

/* The same with only some columns. Rows that have no figure above zero in those are left out,
 * unless all columns are kept. */
json_t *lp_html_columns(const lp_table *table, unsigned most_rows,
                        gboolean (*keeps)(const lp_column *column, const void *data),
                        const void *data);

/* Without the probes' columns, which the topics show. */
json_t *lp_html_code_table(const lp_profile *profile, const lp_table *table, unsigned most_rows);

/* [{name, title, values: {column: {label, unit, place}}, table}] from an array of lp_topic. */
json_t *lp_html_topics(const GArray *topics);

/* {table, from, to}; null without readings. */
json_t *lp_html_heap_size(const lp_report *report);

/* [{function, file, module, percent, margin, notes, omitted, rows}] for the functions that have
 * the hottest lines, the findings, and the first lines of each topic, as far as their source text
 * was found. NULL on error. */
json_t *lp_html_listings(const lp_summary *summary, GError **error);

/* {labels, places: [{first, last, seconds, ranks}]} from a table of rank functions: for each group
 * of neighbouring ranks and each label, the largest time and whose it is. Null for NULL. */
json_t *lp_html_heat_map(const lp_table *rank_functions);

/* {lanes: {number: label}, activities, steps: [{from, to, bars: [[lane, amounts, IPC, GC
 * seconds]]}], …}. The amounts are by activity, for the mean member of a lane: seconds if
 * `inSeconds`, else percent of the first event. Null without a timeline. */
json_t *lp_html_timeline(const lp_report *report);
