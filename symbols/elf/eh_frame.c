#include "symbols/elf/eh_frame.h"

#include <dwarf.h>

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

/* How the entries under a common information entry write their addresses. */
static unsigned address_encoding(lp_cursor at_cie, size_t pointer_size)
{
    size_t offset_size;
    lp_cursor cie = lp_cursor_record(&at_cie, &offset_size);
    if (lp_cursor_uint(&cie, 4) != 0)
        return DW_EH_PE_omit;
    unsigned version = lp_cursor_byte(&cie);
    const char *augmentation = lp_cursor_string(&cie);
    lp_cursor_uleb(&cie); /* code alignment */
    lp_cursor_sleb(&cie); /* data alignment */
    if (version == 1)     /* return address register */
        lp_cursor_take(&cie, 1);
    else
        lp_cursor_uleb(&cie);
    for (const char *letter = augmentation; *letter && !cie.failed; letter++) {
        if (*letter == 'R')
            return lp_cursor_byte(&cie);
        if (*letter == 'z')
            lp_cursor_uleb(&cie);
        else if (*letter == 'L')
            lp_cursor_take(&cie, 1);
        else if (*letter == 'P')
            read_encoded(&cie, lp_cursor_byte(&cie), pointer_size);
    }
    return cie.failed ? DW_EH_PE_omit : DW_EH_PE_absptr;
}

lp_spans *lp_frames_read(Elf *elf)
{
    lp_spans *frames = lp_spans_new();
    uint64_t section_address = 0;
    const lp_cursor section = lp_elf_named(elf, ".eh_frame", &section_address);
    size_t pointer_size = gelf_getclass(elf) == ELFCLASS32 ? 4 : 8, offset_size;
    for (lp_cursor rest = section; rest.left;) {
        lp_cursor entry = lp_cursor_record(&rest, &offset_size);
        uint64_t offset = entry.at - section.at;
        uint64_t back_to_cie = lp_cursor_uint(&entry, 4);
        if (back_to_cie == 0)
            continue;
        unsigned encoding =
            address_encoding(lp_cursor_from(section, offset - back_to_cie), pointer_size);
        uint64_t start = read_encoded(&entry, encoding, pointer_size);
        uint64_t size = read_encoded(&entry, encoding, pointer_size);
        if ((encoding & BASE_MASK) == DW_EH_PE_pcrel)
            start += section_address + offset + 4;
        else if (encoding & BASE_MASK)
            continue;
        if (!entry.failed && start)
            lp_spans_add(frames, start, start + size, 0);
    }
    return frames;
}
