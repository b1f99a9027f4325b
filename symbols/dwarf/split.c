#include "symbols/dwarf/split.h"

#include "symbols/dwarf/die.h"

struct lp_split {
    lp_dwarf_file *file;
    Dwarf_Die root;
    Dwarf_Half version;
    uint8_t address_size, offset_size;
    Dwarf_Addr base;      /* what range lists count from */
    lp_cursor addresses;  /* this unit's part of the binary's .debug_addr */
    lp_cursor old_ranges; /* and of its .debug_ranges, in DWARF 4 */
};

/* libdw would check the offset against a section, and may look in the wrong file. */
static uint64_t raw_offset(const lp_dwarf_file *file, Dwarf_Die *die, unsigned name, size_t size)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr(die, name, &attribute))
        return 0;
    lp_cursor value =
        lp_cursor_from(file->info, (uintptr_t)attribute.valp - (uintptr_t)file->info.at);
    return lp_cursor_uint(&value, size);
}

static void join(lp_split *split, const lp_dwarf_file *file, Dwarf_Die *skeleton)
{
    unsigned addr_base = split->version >= 5 ? DW_AT_addr_base : DW_AT_GNU_addr_base;
    split->addresses =
        lp_cursor_from(file->addr, raw_offset(file, skeleton, addr_base, split->offset_size));
    split->old_ranges = lp_cursor_from(
        file->ranges, raw_offset(file, skeleton, DW_AT_GNU_ranges_base, split->offset_size));
    if (dwarf_lowpc(skeleton, &split->base) != 0)
        split->base = 0;
}

lp_split *lp_split_open(const lp_dwarf_file *file, Dwarf_Die *skeleton, lp_search *search)
{
    const char *name = lp_die_string(skeleton, DW_AT_dwo_name);
    if (!name)
        name = lp_die_string(skeleton, DW_AT_GNU_dwo_name);
    lp_split found = {0};
    uint64_t id = 0;
    if (!name || dwarf_cu_info(skeleton->cu, &found.version, NULL, NULL, NULL, &id,
                               &found.address_size, &found.offset_size) != 0)
        return NULL;
    g_autoptr(lp_dwarf_file) dwo = lp_dwarf_file_open(
        lp_search_dwo(search, lp_die_string(skeleton, DW_AT_comp_dir), name, id));
    if (!dwo || !lp_dwarf_file_split_unit(dwo, id, &found.root))
        return NULL;
    lp_split *split = g_new(lp_split, 1);
    *split = found;
    split->file = g_steal_pointer(&dwo);
    join(split, file, skeleton);
    return split;
}

void lp_split_close(lp_split *split)
{
    if (!split)
        return;
    lp_dwarf_file_close(split->file);
    g_free(split);
}

Dwarf_Die *lp_split_root(lp_split *split)
{
    return &split->root;
}

lp_dwarf_file *lp_split_file(lp_split *split)
{
    return split->file;
}

static uint64_t address_at(const lp_split *split, uint64_t index)
{
    lp_cursor entry = lp_cursor_from(split->addresses, index * split->address_size);
    return lp_cursor_uint(&entry, split->address_size);
}

static void add(GArray *ranges, uint64_t start, uint64_t end)
{
    lp_span range = {.start = start, .end = end};
    g_array_append_val(ranges, range);
}

static void read_old_list(const lp_split *split, lp_cursor list, GArray *ranges)
{
    uint64_t base = split->base, new_base = split->address_size == 4 ? UINT32_MAX : UINT64_MAX;
    for (;;) {
        uint64_t start = lp_cursor_uint(&list, split->address_size);
        uint64_t end = lp_cursor_uint(&list, split->address_size);
        if (!start && !end)
            return;
        if (start == new_base)
            base = end;
        else
            add(ranges, base + start, base + end);
    }
}

/* A .dwo has no relocations, so the kinds of entry that hold a plain address do not occur. */
static void read_list(const lp_split *split, lp_cursor list, GArray *ranges)
{
    uint64_t base = split->base;
    for (;;) {
        unsigned kind = lp_cursor_byte(&list);
        uint64_t first = lp_cursor_uleb(&list);
        if (kind == DW_RLE_base_addressx) {
            base = address_at(split, first);
            continue;
        }
        uint64_t second = lp_cursor_uleb(&list);
        if (kind == DW_RLE_offset_pair)
            add(ranges, base + first, base + second);
        else if (kind == DW_RLE_startx_length)
            add(ranges, address_at(split, first), address_at(split, first) + second);
        else if (kind == DW_RLE_startx_endx)
            add(ranges, address_at(split, first), address_at(split, second));
        else
            return;
    }
}

static lp_cursor list_by_index(const lp_split *split, uint64_t index)
{
    lp_cursor section = split->file->rnglists;
    size_t offset_size;
    lp_cursor offsets = lp_cursor_record(&section, &offset_size);
    lp_cursor_take(&offsets, 8); /* version, two sizes, count */
    lp_cursor entry = lp_cursor_from(offsets, index * offset_size);
    return lp_cursor_from(offsets, lp_cursor_uint(&entry, offset_size));
}

void lp_split_ranges(const lp_split *split, Dwarf_Die *die, GArray *ranges)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index = 0;
    if (dwarf_formudata(dwarf_attr(die, DW_AT_low_pc, &attribute), &index) == 0) {
        uint64_t start = address_at(split, index);
        add(ranges, start, start + lp_die_number(die, DW_AT_high_pc));
    } else if (dwarf_attr(die, DW_AT_ranges, &attribute)) {
        uint64_t offset = raw_offset(split->file, die, DW_AT_ranges, split->offset_size);
        if (attribute.form == DW_FORM_rnglistx)
            read_list(split, list_by_index(split, lp_die_number(die, DW_AT_ranges)), ranges);
        else if (split->version >= 5)
            read_list(split, lp_cursor_from(split->file->rnglists, offset), ranges);
        else
            read_old_list(split, lp_cursor_from(split->old_ranges, offset), ranges);
    }
}
