/* Linkers differ in the size and order of their stubs, but each jumps through a slot of the global
 * offset table, and that slot's relocation names the callee. */
#include "symbols/elf/plt.h"

#define X86_ENDBR64 "\xf3\x0f\x1e\xfa"
#define ARM_BTI_C 0xd503245fU
#define ARM_BR_X17 0xd61f0220U

static gboolean skip_bytes(lp_cursor *code, const char *bytes)
{
    size_t size = strlen(bytes);
    if (code->left < size || memcmp(code->at, bytes, size) != 0)
        return FALSE;
    lp_cursor_take(code, size);
    return TRUE;
}

/* The address that the displacement at `rest` points to; `code` starts at `address`. */
static uint64_t x86_relative(lp_cursor code, uint64_t address, lp_cursor *rest, size_t size)
{
    uint64_t displacement = lp_sign_extend(lp_cursor_uint(rest, size), 8 * size);
    return address + (code.left - rest->left) + displacement;
}

static size_t x86_stub(lp_cursor code, uint64_t address, uint64_t *slot)
{
    lp_cursor rest = code;
    skip_bytes(&rest, X86_ENDBR64);
    if (skip_bytes(&rest, "\x41\xbb")) /* mold: mov $index, %r11d */
        lp_cursor_take(&rest, 4);
    skip_bytes(&rest, "\xf2");          /* bnd */
    if (!skip_bytes(&rest, "\xff\x25")) /* jmp *slot(%rip) */
        return 0;
    *slot = x86_relative(code, address, &rest, 4);
    return MIN(code.left, 16);
}

static gboolean x86_jump(lp_cursor code, uint64_t address, uint64_t *target)
{
    lp_cursor rest = code;
    skip_bytes(&rest, X86_ENDBR64);
    size_t size = skip_bytes(&rest, "\xe9") ? 4 : skip_bytes(&rest, "\xeb") ? 1 : 0;
    if (size)
        *target = x86_relative(code, address, &rest, size);
    return size && !rest.failed;
}

/* The first instruction after any landing pad; `address` follows it. */
static uint32_t arm_first(lp_cursor *code, uint64_t *address)
{
    uint32_t instruction = lp_cursor_uint(code, 4);
    if (instruction != ARM_BTI_C)
        return instruction;
    *address += 4;
    return lp_cursor_uint(code, 4);
}

static size_t arm_stub(lp_cursor code, uint64_t address, uint64_t *slot)
{
    lp_cursor rest = code;
    uint32_t adrp = arm_first(&rest, &address);
    uint32_t ldr = lp_cursor_uint(&rest, 4);
    /* adrp x16, page; ldr x17, [x16, offset] */
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
        return 0;
    uint64_t pages = lp_sign_extend((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), 21);
    *slot = ((address >> 12) + pages) * 4096 + (ldr >> 10 & 0xfff) * 8;
    for (int i = 0; i < 3; i++) /* an add and a pointer authentication may come first */
        if (lp_cursor_uint(&rest, 4) == ARM_BR_X17)
            return code.left - rest.left;
    return 0;
}

static gboolean arm_jump(lp_cursor code, uint64_t address, uint64_t *target)
{
    uint32_t instruction = arm_first(&code, &address);
    *target = address + 4 * lp_sign_extend(instruction, 26);
    return instruction >> 26 == 5; /* b */
}

typedef struct {
    unsigned machine;
    unsigned jump_slot, glob_dat, irelative; /* relocation types */
    size_t stub_alignment;
    size_t (*stub)(lp_cursor code, uint64_t address, uint64_t *slot); /* its size, or 0 */
    gboolean (*jump)(lp_cursor code, uint64_t address, uint64_t *target);
} architecture;

static const architecture architectures[] = {
    {EM_X86_64, R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_IRELATIVE, 8, x86_stub, x86_jump},
    {EM_AARCH64, R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_IRELATIVE, 4, arm_stub,
     arm_jump},
};

static const architecture *architecture_of(Elf *elf)
{
    for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++)
        if (architectures[i].machine == lp_elf_machine(elf))
            return &architectures[i];
    return NULL;
}

static const char *symbol_name(Elf *elf, size_t table_index, size_t index)
{
    Elf_Scn *table = elf_getscn(elf, table_index);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(table, &header) || !gelf_getsym(elf_getdata(table, NULL), index, &symbol))
        return NULL;
    return elf_strptr(elf, header.sh_link, symbol.st_name);
}

/* Adds what each slot calls, as an lp_stub without addresses. */
static void add_slots(GHashTable *slots, Elf *elf, const architecture *arch,
                      const lp_section *section)
{
    Elf_Data *data = elf_getdata(section->handle, NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        unsigned type = GELF_R_TYPE(relocation.r_info);
        if (type != arch->jump_slot && type != arch->glob_dat && type != arch->irelative)
            continue;
        lp_stub *callee = g_new0(lp_stub, 1);
        if (type == arch->irelative)
            callee->resolver = relocation.r_addend;
        else
            callee->target =
                symbol_name(elf, section->header.sh_link, GELF_R_SYM(relocation.r_info));
        g_hash_table_insert(slots, GSIZE_TO_POINTER(relocation.r_offset), callee);
    }
}

static void add_stubs(GArray *stubs, GHashTable *slots, const architecture *arch, lp_cursor code,
                      uint64_t address)
{
    while (code.left) {
        uint64_t slot = 0;
        size_t size = arch->stub(code, address, &slot);
        const lp_stub *callee = size ? g_hash_table_lookup(slots, GSIZE_TO_POINTER(slot)) : NULL;
        if (callee) {
            lp_stub stub = {address, address + size, callee->target, callee->resolver};
            g_array_append_val(stubs, stub);
        }
        lp_cursor_take(&code, arch->stub_alignment);
        address += arch->stub_alignment;
    }
}

GArray *lp_stubs_read(Elf *elf)
{
    GArray *stubs = g_array_new(FALSE, FALSE, sizeof(lp_stub));
    const architecture *arch = architecture_of(elf);
    if (!arch)
        return stubs;
    g_autoptr(GHashTable) slots = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (lp_section section = {0}; lp_elf_next_section(elf, &section);)
        if (section.header.sh_type == SHT_RELA && section.header.sh_flags & SHF_ALLOC)
            add_slots(slots, elf, arch, &section);
    for (lp_section section = {0}; lp_elf_next_section(elf, &section);)
        if (g_str_has_prefix(section.name, ".plt") || g_str_equal(section.name, ".iplt"))
            add_stubs(stubs, slots, arch, lp_elf_contents(elf, &section), section.header.sh_addr);
    return stubs;
}

gboolean lp_stubs_jump_target(Elf *elf, uint64_t address, uint64_t *target)
{
    const architecture *arch = architecture_of(elf);
    return arch && arch->jump(lp_elf_code_at(elf, address), address, target);
}
