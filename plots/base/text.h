/* Text for people to read. Widths are terminal columns of UTF-8 text, whatever the locale. */
#pragma once

#include <glib.h>
#include <stdio.h>

enum { LP_SCREEN_WIDTH = 100, LP_TABLE_WIDTH = 120 };

/* LP_TABLE_WIDTH, or that of a narrower terminal. */
unsigned lp_table_width(FILE *out);

unsigned lp_text_width(const char *text);

/* Breaks at spaces to fit the screen and ends with a newline. Leading spaces indent every line; a
 * word that is too long, such as a path, stays whole. */
char *lp_wrap(const char *text);
char *lp_wrap_to(const char *text, unsigned columns);
void lp_print_wrapped(FILE *out, const char *text);

/* Blanks, in place, the control characters with which text could drive a terminal. */
char *lp_disarm(char *text);

/* The text, or as much of its start as fits `width` together with an ellipsis. NULL gives "". */
char *lp_shorten(const char *text, unsigned width);

/* The same with the ellipsis inside, so that an extension or a line number stays. */
char *lp_shorten_middle(const char *text, unsigned width);

/* As printf's "%.*f", with '.' in every locale and never "-0". */
void lp_append_fixed(GString *text, double number, int decimals);
