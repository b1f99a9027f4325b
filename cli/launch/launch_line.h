/* Puts a prefix before each program in a launcher's command line. A line is changed only if all of
 * it is understood, since a wrong guess would keep the job from starting. */
#pragma once

#include <glib.h>

#define LP_LAUNCH_LINE_ERROR g_quark_from_static_string("lp-launch-line")

typedef enum { LP_SRUN, LP_OPEN_MPI_RUN, LP_HYDRA_RUN } lp_launch_syntax;

/* `words` begin with the launcher's name. Returns them unchanged if they have no program. The file
 * of `srun --multi-prog` is replaced by one in memory, whose descriptor stays open for srun. */
char **lp_launch_line_prefix(lp_launch_syntax syntax, char *const *words, char *const *prefix,
                             GError **error);
