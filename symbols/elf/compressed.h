/* Compressed debug sections, unpacked. That is most of the time of a report on a distribution's
 * binaries, and libdeflate does it in a third of the time of libelf's zlib. */
#pragma once

#include "symbols/elf/elf_file.h"

/* An ELF file in memory with only the sections that `is_wanted`, none of them compressed. NULL if
 * none was, or one cannot be unpacked here; libdw then makes what it can of the original. */
GBytes *lp_inflate_sections(Elf *elf, gboolean (*is_wanted)(const lp_section *section));
