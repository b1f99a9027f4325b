#include "symbols/elf/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0xf0 };

static uint64_t read_encoded(lp_cursor *cursor, unsigned encoding, size_t pointer_size)
{
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr:
        return lp_cursor_uint(cursor, pointer_size);
    case DW_EH_PE_uleb128:
        return lp_cursor_uleb(cursor);
    case DW_EH_PE_sleb128:
        return lp_cursor_sleb(cursor);
    case DW_EH_PE_udata2:
        return lp_cursor_uint(cursor, 2);
    case DW_EH_PE_sdata2:
        return lp_sign_extend(lp_cursor_uint(cursor, 2), 16);
    case DW_EH_PE_udata4:
        return lp_cursor_uint(cursor, 4);
    case DW_EH_PE_sdata4:
        return lp_sign_extend(lp_cursor_uint(cursor, 4), 32);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return lp_cursor_uint(cursor, 8);
    default:
        lp_cursor_fail(cursor);
        return 0;
    }
}

typedef struct {
    const unsigned char *ident;
    lp_cursor bytes;
    uint64_t address;
    size_t pointer_size;
} frame_section;

/* As dwarf_next_cfi. It finds the entries, but leaves their addresses encoded. */
static int read_entry(const frame_section *section, Dwarf_Off offset, Dwarf_Off *next,
                      Dwarf_CFI_Entry *entry)
{
    Elf_Data data = {.d_buf = (void *)section->bytes.at, .d_size = section->bytes.left};
    return dwarf_next_cfi(section->ident, &data, true, offset, next, entry);
}

/* How the entries under a common information entry write their addresses. */
static unsigned address_encoding(const frame_section *section, Dwarf_Off cie_offset)
{
    Dwarf_CFI_Entry entry = {0};
    if (read_entry(section, cie_offset, &(Dwarf_Off){0}, &entry) != 0 || !dwarf_cfi_cie_p(&entry))
        return DW_EH_PE_omit;

    lp_cursor data = {.at = entry.cie.augmentation_data, .left = entry.cie.augmentation_data_size};
    for (const char *letter = entry.cie.augmentation; *letter; letter++) {
        if (*letter == 'L') {
            lp_cursor_byte(&data);
        } else if (*letter == 'P') {
            read_encoded(&data, lp_cursor_byte(&data), section->pointer_size);
        } else if (*letter == 'R') {
            unsigned encoding = lp_cursor_byte(&data);
            return data.failed ? DW_EH_PE_omit : encoding;
        }
    }
    return DW_EH_PE_absptr;
}

static void add_extent(lp_spans *frames, const frame_section *section, const Dwarf_FDE *fde,
                       unsigned encoding)
{
    uint64_t offset = fde->start - section->bytes.at;
    lp_cursor rest = lp_cursor_from(section->bytes, offset);
    lp_cursor fields = lp_cursor_take(&rest, fde->end - fde->start);
    uint64_t start = read_encoded(&fields, encoding, section->pointer_size);
    uint64_t size = read_encoded(&fields, encoding, section->pointer_size);

    if ((encoding & BASE_MASK) == DW_EH_PE_pcrel)
        start += section->address + offset;
    else if (encoding & BASE_MASK)
        return;

    if (!fields.failed && start)
        lp_spans_add(frames, start, start + size, 0);
}

lp_spans *lp_frames_read(Elf *elf)
{
    frame_section section = {.ident = (const unsigned char *)elf_getident(elf, NULL),
                             .pointer_size = gelf_getclass(elf) == ELFCLASS32 ? 4 : 8};
    section.bytes = lp_elf_named(elf, ".eh_frame", &section.address);

    lp_spans *frames = lp_spans_new();
    Dwarf_Off cie_offset = DW_CIE_ID_64;
    unsigned encoding = DW_EH_PE_omit;
    for (Dwarf_Off offset = 0, next = 0; offset < section.bytes.left; offset = next) {
        Dwarf_CFI_Entry entry;
        int result = read_entry(&section, offset, &next, &entry);
        /* After some errors it still knows where the next entry is. */
        if (result > 0 || next <= offset)
            break;
        if (result < 0 || dwarf_cfi_cie_p(&entry))
            continue;

        if (entry.fde.CIE_pointer != cie_offset) {
            cie_offset = entry.fde.CIE_pointer;
            encoding = address_encoding(&section, cie_offset);
        }
        add_extent(frames, &section, &entry.fde, encoding);
    }
    return frames;
}
