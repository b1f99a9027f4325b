/* Finds llvm-mca, and runs it. */
#pragma once

#include <glib.h>

/* Older ones silently take another CPU's model, or drop what they cannot parse. */
enum { LP_LEAST_MCA_VERSION = 19 };

typedef struct {
    const char *path; /* interned; NULL if none is found */
    unsigned version; /* its major number; 0 if it does not say */
} lp_mca_program;

/* The newest, be it too old, among llvm-mca and llvm-mca-N in the folders of `search_path`, which
 * is like PATH, and llvm-N/bin/llvm-mca in `libraries`, which is /usr/lib on Debian. */
lp_mca_program lp_mca_search(const char *search_path, const char *libraries);

/* The same on this machine, unless LASTPROF_LLVM_MCA names the one to use. */
lp_mca_program lp_mca_find(void);

/* Why one that is not of the least version will not do, as a phrase. */
char *lp_mca_fault(lp_mca_program program);

#define LP_MCA_CURE "install LLVM 19 or later (the package llvm-19), or load its module"

/* What a program prints for an input. It is killed once its time is up. */
char *lp_mca_run(const char *const *argv, const char *input, unsigned timeout_ms, GError **error);
