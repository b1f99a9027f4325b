/* AArch64 with Neon and SVE, from objdump's text. */
#pragma once

#include "symbols/decode/outline.h"

/* The first leaves out the length, and is many times faster. */
lp_outline lp_arm_outline(const char *text);
lp_operation lp_arm_operation(const char *text);
