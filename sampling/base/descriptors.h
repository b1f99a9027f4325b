/* For a child process that must not hold the files of its parent open. */
#pragma once

#include <glib.h>

/* Closes each open descriptor that is not to be kept. */
void lp_close_descriptors(gboolean (*keep)(int fd, const void *data), const void *data);
