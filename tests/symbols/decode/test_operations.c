/* Each instruction is assembled, and decoded in every way that its architecture has. */
#include "symbols/decode/objdump.h"
#include "symbols/elf/elf_file.h"
#include "tests/symbols/decode/describe.h"
#include "tests/symbols/toolchain.h"

typedef struct {
    const char *source, *meaning;
} example;

/* g0 ... g7 are rax, rcx, rdx, rbx, rsp, rbp, rsi and rdi. The first instruction is at 0. */
static const example x86[] = {
    {"mov 16(%rip), %eax", "move i32 loads: g0, [+22]/32:r; -> g0"},
    {"jne .+10", "branch !=: 16; flags ->"},
    {"jae .+8", "branch u>=: 16; flags ->"},
    {"mov -8(%rbx,%r9,4), %r10", "move i64 loads: g10, [g3+g9*4-8]/64:r; g3 g9 -> g10"},
    {"movzbl (%rsi), %eax", "move i32 loads: g0, [g6]/8:r; g6 -> g0"},
    {"mov %bl, %ah", "move i8: g0, g3; g0 g3 -> g0"},
    {"mov %fs:40, %rax", "move i64 loads: g0, tls[+40]/64:r; -> g0"},
    {"lea 8(,%rax,8), %rdx", "address i64: g2, [+g0*8+8]/0:; g0 -> g2"},
    {"addl $-128, (%rdi)", "add i32 loads stores: [g7]/32:rw, -128; g7 -> flags"},
    {"dec %ecx", "subtract i32: g1, 1; g1 -> g1 flags"},
    {"xor %eax, %eax", "move i32: g0, 0; -> g0 flags"},
    {"shl $3, %rax", "shift i64: g0, 3; g0 -> g0 flags"},
    {"imul $24, %rsi, %rax", "multiply i64: g0, g6, 24; g6 -> g0 flags"},
    {"idivl (%rsi)", "divide i32 loads: [g6]/32:r; g0 g2 g6 -> g0 g2 flags"},
    {"cmp %rdx, %rax", "compare i64: g0, g2; g0 g2 -> flags"},
    {"cmovg %rdx, %rax", "select > i64: g0, g2; g0 g2 flags -> g0"},
    {"push %rbx", "move i64 stores: [g4-8]/64:w then -8, g3; g3 g4 -> g4"},
    {"pop %rbx", "move i64 loads: g3, [g4]/64:r then +8; g4 -> g3 g4"},
    {"call *8(%rax)", "call i64 loads: [g0+8]/64:r; g0 g4 -> g4"},
    {"notrack jmp *%rax", "jump i64: g0; g0 ->"},
    {"ret", "return:; g4 -> g4"},
    {"lock xadd %eax, (%rdi)", "atomic i32 loads stores: [g7]/32:rw, g0; g0 g7 -> g0 flags"},
    {"xchg %rax, (%rdi)", "atomic i64 loads stores: [g7]/64:rw, g0; g0 g7 -> g0"},
    {"mfence", "fence:; ->"},
    {"pause", "pause:; ->"},
    {"prefetcht0 64(%rax)", "prefetch: [g0+64]/0:; g0 ->"},
    {"rep stosq", "string i64 stores: [g7]/64:w then +8, g0; g0 g1 g7 -> g1 g7"},
    {"nopw 0(%rax,%rax,1)", "nop:; ->"},
    {"fmull (%rax)", "multiply f80 loads: [g0]/64:r; g0 x87 -> x87"},
    {"movsd (%rax), %xmm1", "move f64 loads: v1, [g0]/64:r; g0 -> v1"},
    {"divsd %xmm1, %xmm0", "divide f64: v0, v1; v0 v1 -> v0"},
    {"sqrtps %xmm1, %xmm0", "root f32 v128: v0, v1; v1 -> v0"},
    {"cvtsi2sd %eax, %xmm0", "convert f64: v0, g0; g0 v0 -> v0"},
    {"comisd %xmm1, %xmm0", "compare f64: v0, v1; v0 v1 -> flags"},
    {"pminsd %xmm1, %xmm0", "minmax i32 v128: v0, v1; v0 v1 -> v0"},
    {"vxorpd %xmm1, %xmm1, %xmm0", "move f64 v128: v0, 0; -> v0"},
    {"vbroadcastsd (%rax), %ymm0", "move f64 v256 loads: v0, [g0]/64:r; g0 -> v0"},
    {"vfmadd231pd (%rax), %ymm1, %ymm0", "fma f64 v256 loads: v0, v1, [g0]/256:r; g0 v0 v1 -> v0"},
    {"vaddps 64(%rax){1to16}, %zmm1, %zmm31",
     "add f32 v512 loads: v31, v1, [g0+64]/32:r; g0 v1 -> v31"},
    {"vmulpd %zmm2, %zmm1, %zmm0{%k1}", "multiply f64 v512 masked: v0, v1, v2; v0 v1 v2 k1 -> v0"},
    {"vmulpd {rn-sae}, %zmm2, %zmm1, %zmm0{%k1}{z}",
     "multiply f64 v512 masked: v0, v1, v2; v1 v2 k1 -> v0"},
    {"vmovupd %zmm0, 128(%rdi){%k2}",
     "move f64 v512 masked stores: [g7+128]/512:w, v0; g7 v0 k2 ->"},
    {"vgatherdpd (%rax,%ymm1,8), %zmm0{%k1}",
     "move f64 v512 masked gather loads: v0, [g0+v1*8]/64:r; g0 v0 v1 k1 -> v0 k1"},
    {"vgatherdps %ymm2, (%rax,%ymm1,4), %ymm0",
     "move f32 v256 gather loads: v0, [g0+v1*4]/32:r, v2; g0 v0 v1 v2 -> v0 v2"},
    {"vscatterqpd %zmm0, (%rax,%zmm1,8){%k1}",
     "move f64 v512 masked gather stores: [g0+v1*8]/64:w, v0; g0 v0 v1 k1 -> k1"},
};

/* g31 is sp. */
static const example arm[] = {
    {"ldr d0, .+16", "move i64 loads: v0, [+16]/64:r; -> v0"},
    {"b.lo .+12", "branch u<: 16; flags ->"},
    {"cbnz w3, .+8", "branch != i32: g3, 16; g3 ->"},
    {"bl .+4", "call: 16; -> g30"},
    {"ret", "return:; g30 ->"},
    {"ldr x0, [x1, w2, sxtw #3]", "move i64 loads: g0, [g1+g2*8]/64:r; g1 g2 -> g0"},
    {"ldrsb w0, [x1], #1", "move i32 loads: g0, [g1]/8:r then +1; g1 -> g0 g1"},
    {"ldpsw x0, x1, [x2, #8]", "move i64 loads: g0, g1, [g2+8]/64:r; g2 -> g0 g1"},
    {"stp x29, x30, [sp, #-16]!",
     "move i64 stores: g29, g30, [g31-16]/128:w then -16; g29 g30 g31 -> g31"},
    {"str wzr, [x0]", "move i32 stores: 0, [g0]/32:w; g0 ->"},
    {"ldr q1, [x0, x2]", "move v128 loads: v1, [g0+g2*1]/128:r; g0 g2 -> v1"},
    {"ld4 {v30.4s, v31.4s, v0.4s, v1.4s}, [x0], x1",
     "move i32 v128 loads: v30, v31, v0, v1, [g0]/512:r, g1; g0 g1 -> g0 v0 v1 v30 v31"},
    {"st3 {v0.2d-v2.2d}, [x0]", "move i64 v128 stores: v0, v1, v2, [g0]/384:w; g0 v0 v1 v2 ->"},
    {"ld1 {v0.d}[1], [x0]", "move i64 loads: v0, [g0]/64:r; g0 v0 -> v0"},
    {"ld1r {v0.4s}, [x0]", "move i32 v128 loads: v0, [g0]/32:r; g0 -> v0"},
    {"add x0, x1, x2, lsl #3", "add i64: g0, g1, g2*8; g1 g2 -> g0"},
    {"subs w0, w0, #1, lsl #12", "subtract i32: g0, g0, 4096; g0 -> g0 flags"},
    {"movk x0, #1, lsl #16", "bits i64: g0, 65536; g0 -> g0"},
    {"madd x0, x1, x2, x3", "fma i64: g0, g1, g2, g3; g1 g2 g3 -> g0"},
    {"udiv w0, w1, w2", "divide i32: g0, g1, g2; g1 g2 -> g0"},
    {"ccmp x0, #3, #0, ne", "compare != i64: g0, 3, 0; g0 flags -> flags"},
    {"fcsel s0, s1, s2, gt", "select > f32: v0, v1, v2; v1 v2 flags -> v0"},
    {"fsqrt d0, d1", "root f64: v0, v1; v1 -> v0"},
    {"scvtf d0, w1", "convert f64: v0, g1; g1 -> v0"},
    {"fmla v0.2d, v1.2d, v2.d[1]", "fma f64 v128: v0, v1, v2; v0 v1 v2 -> v0"},
    {"fadd v0.2s, v1.2s, v2.2s", "add f32 v64: v0, v1, v2; v1 v2 -> v0"},
    {"ldaddalh w0, w1, [x2]", "atomic i32 loads stores: g0, g1, [g2]/16:rw; g0 g2 -> g1"},
    {"casal x0, x1, [x2]", "atomic i64 loads stores: g0, g1, [g2]/64:rw; g0 g1 g2 -> g0"},
    {"stlxr w0, x1, [x2]", "atomic i32 stores: g0, g1, [g2]/64:w; g1 g2 -> g0"},
    {"dmb ish", "fence:; ->"},
    {"prfm pldl1keep, [x0, #64]", "prefetch: [g0+64]/0:; g0 ->"},
    {"mrs x0, tpidr_el0", "system i64: g0; -> g0"},
    {"ld1d {z0.d}, p0/z, [x0, x1, lsl #3]",
     "move i64 v128vl masked loads: v0, [g0+g1*8]/128vl:r; g0 g1 k0 -> v0"},
    {"ld1sw {z0.d}, p1/z, [x0, #3, mul vl]",
     "move i64 v128vl masked loads: v0, [g0+24]/64vl:r; g0 k1 -> v0"},
    {"ld1rd {z0.d}, p0/z, [x0]", "move i64 v128vl masked loads: v0, [g0]/64:r; g0 k0 -> v0"},
    {"st1w {z0.s}, p0, [x0, z1.s, sxtw #2]",
     "move i32 v128vl masked gather stores: v0, [g0+v1*4]/32:w; g0 v0 v1 k0 ->"},
    {"str z8, [sp, #2, mul vl]", "move v128vl stores: v8, [g31+32]/128vl:w; g31 v8 ->"},
    {"fmad z0.d, p0/m, z1.d, z2.d", "fma f64 v128vl masked: v0, v1, v2; v0 v1 v2 k0 -> v0"},
    {"fsqrt z0.s, p0/m, z1.s", "root f32 v128vl masked: v0, v1; v0 v1 k0 -> v0"},
    {"fadda d0, p0, d0, z1.d", "add f64 v128vl masked: v0, v0, v1; v0 v1 k0 -> v0"},
    {"cmpgt p1.s, p0/z, z0.s, #0", "compare i32 v128vl masked: k1, v0, 0; v0 k0 -> k1 flags"},
    {"whilelo p0.d, x1, x2", "compare u< i64: k0, g1, g2; g1 g2 -> k0 flags"},
    {"incd x1, all, mul #4", "add i64: g1, 8vl; g1 -> g1"},
    {"addvl x0, x1, #-2", "add i64: g0, g1, -32vl; g1 -> g0"},
    {".inst 0xffffffff", "unknown:; ->"},
};

static GArray *list(const lp_decoder *decoder, lp_code_range code, GStringChunk *strings)
{
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(lp_code_range));
    g_autoptr(GError) error = NULL;

    g_array_append_val(ranges, code);
    GArray *listing = lp_objdump(decoder, ranges, LP_SYNTAX_TO_PARSE, strings, &error);
    CHECK(listing, "%s", MESSAGE(error));
    return listing;
}

static Elf *assemble(const char *command, const example *examples, size_t count)
{
    g_autoptr(GString) script = g_string_new(command);
    g_string_append(script, " -o code.o <<'END'\n");
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(script, "%s\n", examples[i].source);
    g_string_append(script, "END\n");

    const char *folder = new_folder();
    g_autofree char *path = g_build_filename(folder, "code.o", NULL);
    return run(folder, script->str) ? lp_elf_open(path, NULL) : NULL;
}

static void check_meaning(lp_operation operation, const example *wanted, const char *way)
{
    g_autofree char *got = describe(&operation);

    CHECK(g_str_equal(got, wanted->meaning), "%s from its %s:\n   got %s\nwanted %s",
          wanted->source, way, got, wanted->meaning);
}

static void check_examples(const char *command, const example *examples, size_t count)
{
    g_autoptr(Elf) elf = assemble(command, examples, count);
    REQUIRE(elf);

    const lp_decoder *decoder = lp_decoder_for(lp_elf_machine(elf), NULL);
    lp_cursor code = lp_elf_code_at(elf, 0);
    GStringChunk *strings = g_string_chunk_new(4096);
    g_autoptr(GArray) listing = list(decoder, (lp_code_range){0, code}, strings);
    REQUIRE(listing && listing->len == count);

    for (size_t i = 0; i < count; i++) {
        lp_listed_instruction listed = g_array_index(listing, lp_listed_instruction, i);
        lp_cursor bytes = lp_cursor_from(code, listed.address);

        check_meaning(decoder->operation_of_text(listed.text), &examples[i], "text");
        if (decoder->operation_of_bytes)
            check_meaning(decoder->operation_of_bytes(bytes, listed.address), &examples[i],
                          "bytes");
    }
    g_string_chunk_free(strings);
}

static void x86_instructions_have_their_meaning(void)
{
    if (have("x86_64-linux-gnu-as objdump"))
        check_examples("x86_64-linux-gnu-as", x86, G_N_ELEMENTS(x86));
}

static void arm_instructions_have_their_meaning(void)
{
    if (have("aarch64-linux-gnu-as objdump"))
        check_examples("aarch64-linux-gnu-as -march=armv8.2-a+sve", arm, G_N_ELEMENTS(arm));
}

/* Gets each instruction of a library whose text is new. */
typedef void checker(const lp_decoder *decoder, lp_listed_instruction listed, lp_cursor bytes);

static void check_library(const char *compiler, const char *name, checker *check)
{
    g_autofree char *script = g_strdup_printf("%s -print-file-name=%s", compiler, name);
    g_autofree char *path = output_of(NULL, script);
    g_autoptr(Elf) elf = path ? lp_elf_open(g_strchomp(path), NULL) : NULL;
    REQUIRE(elf);

    lp_code_range code = {0};
    code.bytes = lp_elf_named(elf, ".text", &code.start);
    const lp_decoder *decoder = lp_decoder_for(lp_elf_machine(elf), NULL);
    GStringChunk *strings = g_string_chunk_new(65536);
    g_autoptr(GArray) listing = list(decoder, code, strings);
    REQUIRE(listing && listing->len > 10000);

    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < listing->len; i++) {
        lp_listed_instruction listed = g_array_index(listing, lp_listed_instruction, i);

        if (g_hash_table_add(seen, (void *)listed.text))
            check(decoder, listed, lp_cursor_from(code.bytes, listed.address - code.start));
    }
    g_string_chunk_free(strings);
}

static gboolean is_same_flow(lp_outline a, lp_outline b)
{
    return a.flow == b.flow && a.target == b.target && a.is_call == b.is_call;
}

static void check_agreement(const lp_decoder *decoder, lp_listed_instruction listed,
                            lp_cursor bytes)
{
    enum { FWAIT = 0x9b }; /* objdump takes it for a prefix */
    if (*bytes.at == FWAIT)
        return;

    lp_outline quick = decoder->outline_of_bytes(bytes, listed.address);
    lp_outline read = decoder->outline_of_text(listed.text);
    lp_operation decoded = decoder->operation_of_bytes(bytes, listed.address);
    lp_operation parsed = decoder->operation_of_text(listed.text);

    CHECK(is_same_flow(quick, read) && quick.is_padding == read.is_padding &&
              is_same_flow(quick, lp_outline_of(&decoded)),
          "the flow of %s", listed.text);
    CHECK(decoded.kind != LP_OP_UNKNOWN && decoded.kind == parsed.kind, "the kind of %s",
          listed.text);

    /* Of these only Zydis knows all that they touch. */
    if (decoded.kind == LP_OP_SYSTEM || decoded.kind == LP_OP_TRAP)
        return;

    /* objdump spells the last operand of a comparison in its mnemonic, as in cmpltsd. */
    if (decoded.kind == LP_OP_COMPARE && decoded.operand_count == parsed.operand_count + 1)
        decoded.operand_count--;

    g_autofree char *from_bytes = describe(&decoded), *from_text = describe(&parsed);
    CHECK(g_str_equal(from_bytes, from_text), "%s | Zydis %s | objdump %s", listed.text, from_bytes,
          from_text);
}

/* These hold SSE, AVX2, AVX-512, x87 and string instructions. */
static void zydis_and_objdump_agree_on_the_c_library(void)
{
    if (!lp_decoder_for(EM_X86_64, NULL)->operation_of_bytes) {
        lp_test_skip("lastprof was built without Zydis");
        return;
    }
    if (!have("x86_64-linux-gnu-gcc objdump"))
        return;

    check_library("x86_64-linux-gnu-gcc", "libc.so.6", check_agreement);
    check_library("x86_64-linux-gnu-gcc", "libm.so.6", check_agreement);
    check_library("x86_64-linux-gnu-gcc", "libmvec.so.1", check_agreement);
}

static void check_known(const lp_decoder *decoder, lp_listed_instruction listed,
                        lp_cursor bytes G_GNUC_UNUSED)
{
    lp_operation operation = decoder->operation_of_text(listed.text);
    const lp_operand *memory = lp_operation_memory(&operation);

    CHECK(operation.kind != LP_OP_UNKNOWN, "the kind of %s", listed.text);
    CHECK(is_same_flow(decoder->outline_of_text(listed.text), lp_outline_of(&operation)),
          "the flow of %s", listed.text);
    if (operation.loads || operation.stores)
        CHECK(memory->bits >= 8, "the size of %s", listed.text);
}

static void all_of_the_arm_c_library_is_known(void)
{
    if (!have("aarch64-linux-gnu-gcc objdump"))
        return;

    check_library("aarch64-linux-gnu-gcc", "libc.so.6", check_known);
    check_library("aarch64-linux-gnu-gcc", "libm.so.6", check_known);
}

TEST_MAIN(TEST(x86_instructions_have_their_meaning), TEST(arm_instructions_have_their_meaning),
          TEST(zydis_and_objdump_agree_on_the_c_library), TEST(all_of_the_arm_c_library_is_known))
