/* x86-64 from its bytes. These exist only if LP_HAS_ZYDIS is defined. */
#pragma once

#include "base/cursor.h"
#include "symbols/decode/outline.h"

/* Of the instruction with which `code` begins. The first is several times faster. */
lp_outline lp_zydis_outline(lp_cursor code, uint64_t address);
lp_operation lp_zydis_operation(lp_cursor code, uint64_t address);
