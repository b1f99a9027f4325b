/* A loop's figures and verdict in words, to stand in a listing. */
#pragma once

#include "analysis/loops/hot_loop.h"

/* A few lines of any length, as an array of char *. It is empty if nothing is known. */
GPtrArray *lp_loop_remarks(const lp_hot_loop *hot);

/* "in: strided by 16.0 KiB"; NULL if it has neither a name nor a pattern. */
char *lp_access_text(const lp_access_figures *access);
