/* A program may ask whether it has MPI, or some newer call of it, by a weak reference. The loader
 * binds that to a wrapper, even if there is nothing behind it. */
#pragma once

/* Makes all such references in the loaded objects NULL again. Keeps errno. */
void lp_mpi_unbind_weak_references(void);
