/* What the fuzz targets share. A target fails by aborting. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Each target defines it. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Moves into an empty folder of this process. The first call also silences stdout and stderr, but
 * not descriptor 2, and empties PATH, so that no input reaches gnuplot or objdump. */
void lp_fuzz_start_afresh(void);

/* Makes the folders that lead to it. */
void lp_fuzz_write(const char *path, const void *bytes, size_t size);

/* Writes a small program with debug information there. */
void lp_fuzz_write_binary(const char *path);

/* The input's pieces between NUL bytes: exactly `count`, of which the last ones may be empty. */
char **lp_fuzz_pieces(const uint8_t *data, size_t size, unsigned count);

/* `arguments` has spaces between its words. Gives the exit status. */
int lp_fuzz_command(int (*command)(char **argv), const char *arguments);
