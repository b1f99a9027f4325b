/* A terminal that is redrawn; on anything else the frames follow one another. */
#pragma once

#include <glib.h>

typedef struct lp_terminal lp_terminal;

/* From now on Ctrl-C and its like only end lp_terminal_wait. */
lp_terminal *lp_terminal_open(void);

/* Puts the terminal back as it was, with the last frame on it. */
void lp_terminal_close(lp_terminal *terminal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_terminal, lp_terminal_close)

void lp_terminal_size(unsigned *width, unsigned *height);
void lp_terminal_show(lp_terminal *terminal, const char *frame);

/* FALSE if the user wants to quit, or nobody reads any longer. */
gboolean lp_terminal_wait(lp_terminal *terminal, int ms);
