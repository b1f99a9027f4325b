/* Tells the threads that an MPI library has started for itself from the program's. */
#pragma once

#include "sampling/process/tasks.h"
#include "symbols/unwind/frame_state.h"

/* Whether the stack of a sleeping thread has frames in MPI, and none in the program. */
gboolean lp_is_mpi_helper(const lp_thread *thread, lp_frame_state state, gboolean is_in_epoll);
