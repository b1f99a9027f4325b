/* A table as GitHub-flavoured Markdown, with the columns that a terminal shows. */
#pragma once

#include "analysis/base/table.h"

#include <stdio.h>

void lp_markdown_write(const lp_table *table, FILE *out);

/* Text as a paragraph in which nothing is markup, a link or a mention. */
void lp_markdown_paragraph(FILE *out, const char *text);
