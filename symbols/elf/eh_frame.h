/* The extents of functions according to .eh_frame, which survives `strip`. */
#pragma once

#include "symbols/base/spans.h"
#include "symbols/elf/elf_file.h"

/* One span per frame description entry; its value is unused. The caller frees them. */
lp_spans *lp_frames_read(Elf *elf);
