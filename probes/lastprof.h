/* Marks regions of a program for lastprof. Link with -llastprof.
 *
 * In a program that lastprof did not start these functions do nothing. They may be called from any
 * thread, never fail, and keep errno. Mistakes are reported by lastprof, beside its results. */
#ifndef LASTPROF_H
#define LASTPROF_H

#ifdef __cplusplus
extern "C" {
#endif

/* Regions belong to the calling thread and must nest. A name has 1 to 255 bytes, and is copied. */
void lastprof_region_begin(const char *name);
void lastprof_region_end(const char *name);

/* Leaves what all threads do between the two out of the measurement. Pauses do not nest. */
void lastprof_pause(void);
void lastprof_resume(void);

#ifdef __cplusplus
}
#endif

#endif
