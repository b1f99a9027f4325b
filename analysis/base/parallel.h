/* Work on all allowed cores, with a result that does not depend on their number. */
#pragma once

#include <glib.h>

typedef struct {
    void *(*make)(unsigned index, void *data);              /* on any thread; never gives NULL */
    void (*take)(unsigned index, void *result, void *data); /* on the caller's, by rising index */
    void *data;
} lp_work;

/* For each index below `count`. Only a few results per core wait at a time. */
void lp_work_in_order(const lp_work *work, unsigned count);

/* Likewise, for work with a first step that only the caller's thread may do. `prepare` is called
 * there by rising index, before `make`, and only a few indices per core ahead of `take`. */
void lp_work_prepared(void (*prepare)(unsigned index, void *data), const lp_work *work,
                      unsigned count);
