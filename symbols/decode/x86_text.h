/* x86-64 from objdump's text in Intel syntax, which gives the size of each access. This serves
 * builds without Zydis, and functions with instructions that are newer than Zydis. */
#pragma once

#include "symbols/decode/outline.h"

/* The first leaves out the length, and is many times faster. */
lp_outline lp_x86_text_outline(const char *text);
lp_operation lp_x86_text_operation(const char *text);
