#include "symbols/decode/x86_zydis.h"

#ifdef LP_HAS_ZYDIS

#include "symbols/decode/operands.h"
#include "symbols/decode/x86.h"

#include <Zydis/Zydis.h>

static ZydisDecoder new_decoder(void)
{
    ZydisDecoder decoder;

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return decoder;
}

lp_outline lp_zydis_outline(lp_cursor code, uint64_t address)
{
    ZydisDecoder decoder = new_decoder();
    ZydisDecodedInstruction decoded;

    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code.at, code.left, &decoded)))
        return (lp_outline){.flow = LP_FLOW_END};

    lp_outline outline = {.length = decoded.length};
    if (decoded.raw.imm[0].is_relative) {
        outline.flow = LP_FLOW_BRANCH;
        outline.target = address + decoded.length + decoded.raw.imm[0].value.u;
    }

    switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        outline.flow = LP_FLOW_ON;
        outline.is_call = TRUE;
        break;
    case ZYDIS_MNEMONIC_JMP:
        outline.flow = outline.target ? LP_FLOW_JUMP : LP_FLOW_TABLE;
        break;
    case ZYDIS_MNEMONIC_NOP:
        outline.is_padding = TRUE;
        break;
    case ZYDIS_MNEMONIC_INT3:
        outline.flow = LP_FLOW_END;
        outline.is_padding = TRUE;
        break;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        outline.flow = LP_FLOW_END;
        break;
    default:
        break;
    }
    return outline;
}

static lp_operand register_of(ZydisRegister reg)
{
    const char *name = ZydisRegisterGetString(reg);

    return lp_x86_register(name, strlen(name));
}

static lp_operand memory_of(const ZydisDecodedOperand *given, uint64_t next_address)
{
    const ZydisDecodedOperandMem *memory = &given->mem;
    lp_operand operand = {.kind = LP_OPERAND_MEMORY,
                          .value = memory->disp.value,
                          .bits = given->size,
                          .is_thread_local = memory->segment == ZYDIS_REGISTER_FS ||
                                             memory->segment == ZYDIS_REGISTER_GS};

    if (memory->base == ZYDIS_REGISTER_RIP)
        operand.value = (int64_t)(next_address + (uint64_t)operand.value);
    else if (memory->base)
        operand.reg = register_of(memory->base).reg;

    if (memory->index) {
        operand.index = register_of(memory->index).reg;
        operand.scale = memory->scale;
    }
    return operand;
}

static lp_operand operand_of(const ZydisDecodedOperand *given, uint64_t next_address)
{
    lp_operand operand = {.kind = LP_OPERAND_IMMEDIATE};

    if (given->type == ZYDIS_OPERAND_TYPE_REGISTER)
        operand = register_of(given->reg.value);
    else if (given->type == ZYDIS_OPERAND_TYPE_MEMORY)
        operand = memory_of(given, next_address);
    else if (given->imm.is_relative)
        operand.value = (int64_t)(next_address + given->imm.value.u);
    else
        operand.value = given->imm.value.s;

    /* A register that may stay as it is passes its earlier value on. */
    gboolean may_stay =
        operand.kind == LP_OPERAND_REGISTER && given->actions & ZYDIS_OPERAND_ACTION_CONDWRITE;
    operand.is_read = may_stay || given->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    operand.is_written = (given->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    return operand;
}

static void add_unnamed(lp_operation *operation, lp_register reg, gboolean is_read,
                        gboolean is_written)
{
    if (is_read)
        operation->reads |= lp_register_bit(reg);
    if (is_written)
        operation->writes |= lp_register_bit(reg);
}

static void add_operand(lp_operation *operation, const ZydisDecodedOperand *given,
                        uint64_t next_address)
{
    lp_operand operand = operand_of(given, next_address);
    gboolean is_mask = given->encoding == ZYDIS_OPERAND_ENCODING_MASK;

    if (is_mask && operand.reg == LP_MASK_REGISTER)
        return; /* k0 stands for no mask */
    operation->is_masked |= is_mask;

    if (!is_mask && given->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN)
        lp_operands_add(operation, operand);
    else if (operand.kind == LP_OPERAND_REGISTER)
        add_unnamed(operation, operand.reg, operand.is_read, operand.is_written);
}

lp_operation lp_zydis_operation(lp_cursor code, uint64_t address)
{
    ZydisDecoder decoder = new_decoder();
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    lp_operation operation = {.kind = LP_OP_UNKNOWN};

    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.at, code.left, &decoded, operands)))
        return operation;

    for (unsigned i = 0; i < decoded.operand_count; i++)
        add_operand(&operation, &operands[i], address + decoded.length);

    const ZydisAccessedFlags *flags = decoded.cpu_flags;
    if (flags)
        add_unnamed(&operation, LP_FLAGS_REGISTER, flags->tested != 0,
                    (flags->modified | flags->set_0 | flags->set_1 | flags->undefined) != 0);

    lp_x86_form form = {
        .mnemonic = ZydisMnemonicGetString(decoded.mnemonic),
        .is_locked = (decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0,
        .is_repeated = (decoded.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE |
                                              ZYDIS_ATTRIB_HAS_REPNE)) != 0,
        .string_bits = decoded.meta.category == ZYDIS_CATEGORY_STRINGOP ? operands[0].size : 0,
    };
    operation.kind = lp_x86_kind(form.mnemonic, &operation);
    lp_x86_complete(&operation, &form);
    return operation;
}

#endif
