/* Why a program cannot be started, or attached to. */
#pragma once

#include <glib.h>

#define LP_PROGRAM_ERROR g_quark_from_static_string("lp-program")

/* The error codes are the exit statuses of env. */
enum { LP_PROGRAM_FAILED = 125, LP_PROGRAM_NOT_EXECUTABLE = 126, LP_PROGRAM_NOT_FOUND = 127 };
