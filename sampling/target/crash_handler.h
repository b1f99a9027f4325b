/* What lastprof still does when it crashes or runs out of memory. */
#pragma once

#include <glib.h>

/* From now on a fatal signal of our own making calls `last_act` in the main thread, with all
 * signals blocked. It must not allocate, nor return. NULL ends this. Forked children, and signals
 * that a sanitizer handles, are left alone. */
void lp_rescue_with(void (*last_act)(void *data), void *data);
