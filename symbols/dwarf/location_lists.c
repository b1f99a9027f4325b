#include "symbols/dwarf/location_lists.h"

/* libdw would check an offset against a section that it has not been shown. */
static lp_cursor raw_value(const lp_dwarf_file *file, const Dwarf_Attribute *attribute)
{
    return lp_cursor_from(file->info, (uintptr_t)attribute->valp - (uintptr_t)file->info.at);
}

static uint64_t offset_in(const lp_dwarf_file *file, Dwarf_Die *die, unsigned name, size_t size)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr(die, name, &attribute))
        return 0;

    lp_cursor value = raw_value(file, &attribute);
    return lp_cursor_uint(&value, size);
}

lp_location_lists lp_location_lists_of(lp_dwarf_file *file, Dwarf_Die *root, lp_dwarf_file *dwo)
{
    lp_location_lists lists = {.file = dwo ? dwo : file, .is_split = dwo != NULL};
    dwarf_cu_info(root->cu, &lists.version, NULL, NULL, NULL, NULL, &lists.address_size,
                  &lists.offset_size);
    if (dwarf_lowpc(root, &lists.base) != 0)
        lists.base = 0;

    unsigned addr_base = lists.version >= 5 ? DW_AT_addr_base : DW_AT_GNU_addr_base;
    lists.addresses =
        lp_cursor_from(file->addr, offset_in(file, root, addr_base, lists.offset_size));

    /* In a .dwo the table follows the section's only header. */
    if (dwo)
        lists.index_base = lists.offset_size == 8 ? 20 : 12;
    else
        lists.index_base = offset_in(file, root, DW_AT_loclists_base, lists.offset_size);
    return lists;
}

static uint64_t indexed_address(const lp_location_lists *lists, lp_cursor *list)
{
    lp_cursor entry = lp_cursor_from(lists->addresses, lp_cursor_uleb(list) * lists->address_size);
    return lp_cursor_uint(&entry, lists->address_size);
}

/* Before DWARF 5, an entry is two addresses. */
static lp_cursor search_old_list(const lp_location_lists *lists, lp_cursor list, uint64_t address)
{
    uint64_t base = lists->base, new_base = lists->address_size == 4 ? UINT32_MAX : UINT64_MAX;

    for (;;) {
        uint64_t start = lp_cursor_uint(&list, lists->address_size);
        uint64_t end = lp_cursor_uint(&list, lists->address_size);
        if (!start && !end)
            return (lp_cursor){0};
        if (start == new_base) {
            base = end;
            continue;
        }

        lp_cursor expression = lp_cursor_take(&list, lp_cursor_uint(&list, 2));
        if (base + start <= address && address < base + end)
            return expression;
    }
}

/* Reads the range of an entry of that kind. FALSE if the list ends there. */
static gboolean read_range(const lp_location_lists *lists, lp_cursor *list, unsigned kind,
                           uint64_t base, uint64_t *start, uint64_t *end)
{
    switch (kind) {
    case DW_LLE_startx_endx:
        *start = indexed_address(lists, list);
        *end = indexed_address(lists, list);
        return TRUE;
    case DW_LLE_startx_length:
        *start = indexed_address(lists, list);
        *end = *start + (lists->version >= 5 ? lp_cursor_uleb(list) : lp_cursor_uint(list, 4));
        return TRUE;
    case DW_LLE_offset_pair:
        *start = base + lp_cursor_uleb(list);
        *end = base + lp_cursor_uleb(list);
        return TRUE;
    case DW_LLE_start_end:
        *start = lp_cursor_uint(list, lists->address_size);
        *end = lp_cursor_uint(list, lists->address_size);
        return TRUE;
    case DW_LLE_start_length:
        *start = lp_cursor_uint(list, lists->address_size);
        *end = *start + lp_cursor_uleb(list);
        return TRUE;
    default:
        return FALSE;
    }
}

/* Split DWARF 4 has the first kinds of DWARF 5's entries, with lengths of a fixed size. */
static lp_cursor search_list(const lp_location_lists *lists, lp_cursor list, uint64_t address)
{
    uint64_t base = lists->base, start = 0, end = 0;

    for (;;) {
        unsigned kind = lp_cursor_byte(&list);
        if (kind == DW_LLE_base_addressx) {
            base = indexed_address(lists, &list);
            continue;
        }
        if (kind == DW_LLE_base_address) {
            base = lp_cursor_uint(&list, lists->address_size);
            continue;
        }
        if (!read_range(lists, &list, kind, base, &start, &end))
            return (lp_cursor){0};

        uint64_t size = lists->version >= 5 ? lp_cursor_uleb(&list) : lp_cursor_uint(&list, 2);
        lp_cursor expression = lp_cursor_take(&list, size);
        if (start <= address && address < end)
            return expression;
    }
}

static lp_cursor list_of(const lp_location_lists *lists, const Dwarf_Attribute *attribute)
{
    lp_cursor section = lp_dwarf_file_locations(lists->file, lists->version);
    lp_cursor value = raw_value(lists->file, attribute);
    if (value.failed)
        return value;
    if (attribute->form != DW_FORM_loclistx)
        return lp_cursor_from(section, lp_cursor_uint(&value, lists->offset_size));

    lp_cursor table = lp_cursor_from(section, lists->index_base);
    lp_cursor entry = lp_cursor_from(table, lp_cursor_uleb(&value) * lists->offset_size);
    uint64_t offset = lp_cursor_uint(&entry, lists->offset_size);
    return entry.failed ? entry : lp_cursor_from(table, offset);
}

lp_cursor lp_location_at(const lp_location_lists *lists, Dwarf_Die *die, unsigned attribute,
                         uint64_t address)
{
    Dwarf_Attribute found;
    Dwarf_Block block;
    if (!dwarf_attr(die, attribute, &found))
        return (lp_cursor){0};
    if (dwarf_formblock(&found, &block) == 0)
        return (lp_cursor){.at = block.data, .left = block.length};

    lp_cursor list = list_of(lists, &found);
    if (lists->version < 5 && !lists->is_split)
        return search_old_list(lists, list, address);
    return search_list(lists, list, address);
}
