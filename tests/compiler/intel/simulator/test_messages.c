/* The shared functions: what each message does, and the mistakes that it refuses. */
#include "tests/compiler/intel/simulator/rig.h"

#define NUMBER(value) IMMEDIATE(value, UD)
#define COPY(to, from) INST(MOV, 8, UD(to), {from})
#define COPY_HEADER(to) INST(MOV, 8, UD(to), {UD(0)}, .no_mask = true)
#define SET_DWORD(number, dword, value) \
    INST(MOV, 1, SCALAR(number, 4 * (dword), UD), {NUMBER(value)}, .no_mask = true)
#define IF_BELOW(limit) \
    INST(CMP, 8, NOTHING(UD), {UD(2), NUMBER(limit)}, .condition = GEN_LT), BRANCH(IF, PREDICATED)
#define SPLIT_SEND(result, first, second, extra, unit, ...)                                    \
    INST(SENDS, 8, result, {first, second}, .second_length = (extra), .sfid = GEN_SFID_##unit, \
         .descriptor = __VA_ARGS__)

enum {
    STORAGE = GEN_FIRST_RESOURCE + PLAIN_STORAGE,
    TEXTURE = GEN_FIRST_RESOURCE + PLAIN_TEXTURE,
};

static void the_sampler_takes_parameters_in_the_messages_order(void **state)
{
    struct rig *rig = *state;
    const struct world_sample *request = &rig->plain.request;
    for (unsigned number = 3; number < 6; number++)
        rig->plain.inputs[number - 2][7] = 10 * number;
    RUN(rig, SEND(8, UD(10), UD(2), SAMPLER,
                  gen_lengths(4, 1, false) | gen_sampler_descriptor(GEN_LD, TEXTURE, 0, 8)));
    ASSERT_RESULT(rig, WORDS(0, 1, 2, 3, 4, 5, 6, 7));
    assert_memory_equal(request->coordinates, WORDS(7, 30, 50, 0), 16);
    assert_int_equal(request->lod, 40);

    RUN(rig,
        SEND(8, UD(10), UD(2), SAMPLER,
             gen_lengths(4, 4, false) | gen_sampler_descriptor(GEN_SAMPLE_L_C, TEXTURE, 5, 8)));
    assert_memory_equal(request->coordinates, WORDS(40, 50, 0, 0), 16);
    assert_true(request->reference == 7 && request->lod == 30 && request->sampler == 5);
}

static void a_sampler_header_must_skip_what_the_response_leaves_out(void **state)
{
    struct rig *rig = *state;
    struct gen_inst sample =
        SPLIT_SEND(UD(10), UD(11), UD(2), 1, SAMPLER,
                   gen_lengths(1, 1, true) | gen_sampler_descriptor(GEN_SAMPLE_LZ, TEXTURE, 0, 8));
    RUN(rig, COPY_HEADER(11), SET_DWORD(11, 2, gen_sampler_header(-3, 2, 0, 0xB, 0)), sample);
    ASSERT_RESULT(rig, WORDS(200, 201, 202, 203, 204, 205, 206, 207));
    assert_memory_equal(rig->plain.request.offsets, WORDS(-3, 2, 0), 12);

    RUN(rig, COPY_HEADER(11), sample);
    assert_complaint(rig, "the response's length does not fit the components");
    RUN(rig, COPY(11, NUMBER(0)), sample);
    assert_complaint(rig, "dword 3 of the header does not point at the sampler states");
}

static void buffers_are_bounded_and_atomics_take_turns(void **state)
{
    struct rig *rig = *state;
    uint32_t *words = rig->plain.words[PLAIN_STORAGE];
    SET(rig, 3, WORDS(0, 4, 0, 4, 0, 4, 4 * PLAIN_WORDS, 8));
    RUN(rig, SPLIT_SEND(UD(10), UD(3), UD(2), 1, DATA1,
                        gen_lengths(1, 1, false) |
                            gen_untyped_atomic_descriptor(GEN_ATOMIC_ADD, 8, true, STORAGE)));
    ASSERT_RESULT(rig, WORDS(0, 0, 0, 1, 2, 4, 0, 0));
    assert_memory_equal(words, WORDS(6, 9, 7), 32);

    RUN(rig, SEND(8, UD(10), UD(3), DATA1,
                  gen_lengths(1, 1, false) | gen_untyped_descriptor(false, 8, 2, STORAGE)));
    ASSERT_RESULT(rig, WORDS(9, 7, 9, 7, 9, 7, 0, 0));

    RUN(rig, COPY(10, NUMBER(0)),
        SPLIT_SEND(NOTHING(UD), UD(3), UD(40), 1, DATA1,
                   gen_lengths(1, 0, false) | gen_untyped_descriptor(true, 8, 1, STORAGE)));
    assert_int_equal(rig->result.undefined, UNDEFINED_MEMORY);
    RUN(rig, SEND(8, UD(10), UD(3), DATA1,
                  gen_lengths(1, 1, false) | gen_untyped_descriptor(false, 8, 1, 99)));
    assert_complaint(rig, "nothing is bound to surface 99");
}

static void a_byte_message_moves_only_its_own_bytes(void **state)
{
    struct rig *rig = *state;
    uint32_t *words = rig->plain.words[PLAIN_STORAGE];
    uint32_t read = gen_lengths(1, 1, false) | gen_byte_descriptor(false, 8, 2, STORAGE);
    words[0] = 0x44332211;
    RUN(rig, SEND(8, UD(11), UD(2), DATA0, read),
        INST(MOV, 8, UD(10), {gen_strided(11, 0, GEN_UW, 2)}));
    ASSERT_RESULT(rig, WORDS(0x2211, 0x3322, 0x4433, 0x44));
    RUN(rig, SEND(8, UD(10), UD(2), DATA0, read));
    assert_int_equal(rig->result.undefined, UNDEFINED_OUTPUT);

    struct gen_inst low_words = INST(MOV, 8, gen_strided(11, 0, GEN_UW, 2), {IMMEDIATE(0x77, UW)});
    for (unsigned bytes = 2; bytes <= 4; bytes *= 2) {
        RUN(rig, COPY(10, NUMBER(0)), low_words,
            SPLIT_SEND(NOTHING(UD), UD(10), UD(11), 1, DATA0,
                       gen_lengths(1, 0, false) | gen_byte_descriptor(true, 8, bytes, STORAGE)));
        assert_int_equal(rig->result.undefined, bytes == 2 ? 0 : UNDEFINED_MEMORY);
        assert_true(bytes == 4 || words[0] == 0x44330077);
    }
}

/* Global memory is the storage buffer's words, from the address 1 << 32 on. */
static uint32_t *find_global_word(struct world *world, uint32_t descriptor, uint64_t address)
{
    uint64_t word = (address - (1ULL << 32)) / 4;
    return descriptor == WORLD_GLOBAL && word < PLAIN_WORDS
               ? &world->buffers[PLAIN_STORAGE].words[word]
               : NULL;
}

/* The descriptors are ones that ANV gives Kaby Lake. */
static void a64_messages_take_a_quadword_for_each_channel(void **state)
{
    enum { WIDE_ADD = 0x040497FD, WIDE_SWAP = 0x0424BEFD, BLOCK_OF_32 = 0x021D0AFD };
    struct rig *rig = *state;
    uint32_t *words = rig->plain.words[PLAIN_STORAGE];
    rig->plain.world.find_word = find_global_word;
    SET(rig, 2, WORDS(0, 1, 0, 1, 0, 1, 8, 1));
    SET(rig, 3, WORDS(64, 1, 64, 1, 64, 1, 64, 1));
    SET(rig, 4, WORDS(UINT32_MAX, 0, 2, 0, 0, 4, 7, 0));
    RUN(rig, COPY(10, NUMBER(0)), SPLIT_SEND(NOTHING(UD), UD(2), UD(4), 2, DATA1, WIDE_ADD));
    assert_memory_equal(words, WORDS(1, 5, 7, 0), 32);

    SET(rig, 4, WORDS(1, 0, 1, 5, 0, 0, 7, 0));
    SET(rig, 6, WORDS(9, 9, 2, 3, 9, 9, 4, 6));
    RUN(rig, SPLIT_SEND(UD(10), UD(2), UD(4), 4, DATA1, WIDE_SWAP));
    ASSERT_RESULT(rig, WORDS(1, 5, 1, 5, 2, 3, 7, 0));

    RUN(rig, SET_DWORD(11, 0, 4), SET_DWORD(11, 1, 1),
        SEND(8, UD(10), UD(11), DATA1, BLOCK_OF_32, .no_mask = true));
    ASSERT_RESULT(rig, WORDS(3, 4, 6));
    RUN(rig, SET_DWORD(11, 0, 4 * PLAIN_WORDS - 28), SET_DWORD(11, 1, 1),
        SEND(8, UD(10), UD(11), DATA1, BLOCK_OF_32, .no_mask = true));
    assert_complaint(rig, "there is no memory at the address");
}

static void descriptors_are_those_of_anv(void **state)
{
    (void)state;
    const uint32_t pairs[][2] = {
        {0x410FD, gen_a64_byte_descriptor(false, 16, 1)},
        {0x694FD, gen_a64_byte_descriptor(true, 16, 2)},
        {0x458FD, gen_a64_untyped_descriptor(false, 16, 7)},
        {0x658FD, gen_a64_untyped_descriptor(true, 16, 7)},
        {0x49BFD, gen_a64_atomic_descriptor(false, GEN_ATOMIC_IMIN, true, false)},
        {0x483FD, gen_a64_atomic_descriptor(false, GEN_ATOMIC_XOR, false, false)},
        {0x741FD, gen_a64_atomic_descriptor(true, GEN_ATOMIC_FMAX, false, false)},
        {0x50AFD, gen_a64_block_descriptor(32)},
        {0x04200, gen_unaligned_block_descriptor(32, 0)},
        {0x00182, gen_extended_descriptor(GEN_SFID_SAMPLER, 6)},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(pairs); i++)
        assert_int_equal(pairs[i][0], pairs[i][1]);
}

static void a_handle_must_be_that_of_a_bindless_array(void **state)
{
    struct rig *rig = *state;
    struct gen_inst read = SPLIT_SEND(UD(10), UD(3), NOTHING(UD), 0, DATA1,
                                      gen_lengths(1, 1, false) |
                                          gen_untyped_descriptor(false, 8, 1, GEN_SURFACE_BINDLESS),
                                      .extended_in_a0 = true, .extended_descriptor = 1);
    RUN(rig, INST(MOV, 1, gen_address(2, GEN_UD), {NUMBER(GEN_SFID_DATA1)}, .no_mask = true), read);
    assert_complaint(rig, "the handle is that of no surface");
    RUN(rig, INST(MOV, 1, gen_address(2, GEN_UD), {NUMBER(0)}, .no_mask = true), read);
    assert_complaint(rig, "the extended descriptor names another unit or length");
}

static void scratch_blocks_follow_the_execution_mask(void **state)
{
    struct rig *rig = *state;
    uint32_t write = gen_lengths(1, 0, true) | gen_scratch_block_descriptor(true, 1, 3) |
                     GEN_SCRATCH_BLOCK_DWORDS;
    struct gen_inst clear = SPLIT_SEND(NOTHING(UD), UD(0), UD(3), 1, DATA0, write);
    struct gen_inst fill =
        SEND(8, UD(10), UD(0), DATA0,
             gen_lengths(1, 1, true) | gen_scratch_block_descriptor(false, 1, 3));
    RUN(rig, clear, fill);
    assert_complaint(rig, "only a scratch write in dword mode is known to follow");
    fill.no_mask = true;
    RUN(rig, clear, IF_BELOW(2), SPLIT_SEND(NOTHING(UD), UD(0), UD(2), 1, DATA0, write),
        BRANCH(ENDIF), fill);
    ASSERT_RESULT(rig, WORDS(0, 1));
    RUN(rig, SPLIT_SEND(NOTHING(UD), UD(0), UD(2), 1, DATA0, write & ~GEN_SCRATCH_BLOCK_DWORDS));
    assert_complaint(rig, "only a scratch write in dword mode is known to follow");

    RUN(rig, fill);
    assert_complaint(rig, "instruction 0 reads what nothing wrote");
    RUN(rig, SPLIT_SEND(NOTHING(UD), UD(1), UD(2), 1, DATA0, write));
    assert_complaint(rig, "the header does not hold the base and size of scratch memory");
    RUN(rig, SPLIT_SEND(NOTHING(UD), UD(0), UD(2), 1, DATA0, write + 100));
    assert_complaint(rig, "the write lies outside scratch memory");
}

static void only_a_mask_keeps_the_rest_of_a_urb_slot(void **state)
{
    struct rig *rig = *state;
    struct gen_inst whole_slot =
        SPLIT_SEND(NOTHING(UD), UD(1), UD(2), 4, URB,
                   gen_lengths(1, 0, true) | gen_urb_descriptor(GEN_URB_WRITE, 1, false, false));
    SET(rig, 3, WORDS(9));
    for (unsigned masked = 0; masked < 2; masked++) {
        RUN(rig, COPY(10, NUMBER(0)), whole_slot, COPY(11, UD(1)),
            COPY(12, NUMBER(1 << GEN_URB_MASK_SHIFT)),
            SPLIT_SEND(NOTHING(UD), UD(11), UD(3), 1, URB,
                       gen_lengths(1 + masked, 0, true) |
                           gen_urb_descriptor(GEN_URB_WRITE, 1, false, masked)));
        assert_int_equal(rig->plain.outputs[4][0], 9);
        assert_int_equal(rig->plain.outputs[5][0], 9 * masked);
    }
    whole_slot.src[0] = UD(6);
    RUN(rig, whole_slot);
    assert_complaint(rig, "the URB handle is not one of the thread's outputs");
}

static struct gen_inst write_pixels(enum gen_render_form form, unsigned length)
{
    return INST(SENDC, 16, NOTHING(UD), {UD(112)}, .sfid = GEN_SFID_RENDER, .end_of_thread = true,
                .descriptor = gen_lengths(length, 0, false) |
                              gen_render_write_descriptor(form, 0, false, true));
}

static void helpers_and_discarded_pixels_write_nothing(void **state)
{
    struct rig *rig = *state;
    struct gen_inst write = write_pixels(GEN_RENDER_SIMD16, 8);
    write.predicate = GEN_PREDICATE_NORMAL;
    rig_load(rig, STAGE_FRAGMENT, 16,
             PROGRAM(INST(PLN, 16, F(112), {SCALAR(6, 16, F), F(2)}),
                     INST(CMP, 16, NOTHING(F), {F(112), FLOAT(55)}, .condition = GEN_LT), write));
    rig->layout->fragment.written_components[0] = 1;
    rig->plain.helpers = 0x0102;
    rig_run(rig, 16);
    ASSERT_RESULT(rig, FLOATS(31, 0, 35, 37, 39, 41, 43, 45));
    assert_int_equal(rig->plain.outputs[0][11], ir_as_bits(53));
    assert_int_equal(rig->plain.kept, 0x0EFD);
}

static void a_render_target_write_must_fit_its_form(void **state)
{
    struct rig *rig = *state;
    rig_load(rig, STAGE_FRAGMENT, 16, PROGRAM(write_pixels(GEN_RENDER_SIMD16, 6)));
    rig_run(rig, 16);
    assert_complaint(rig, "the message is too short");
    rig_load(rig, STAGE_FRAGMENT, 16, PROGRAM(write_pixels(GEN_RENDER_SIMD8, 4)));
    rig_run(rig, 16);
    assert_complaint(rig, "the message's width does not fit the execution size");
    rig_load(rig, STAGE_FRAGMENT, 16, PROGRAM(END_OF_VERTEX));
    rig_run(rig, 16);
    assert_complaint(rig, "this stage cannot end with this message");
}

static void a_render_target_read_needs_a_cleaned_header(void **state)
{
    struct rig *rig = *state;
    rig->plain.words[PLAIN_IMAGE][4] = 7;
    for (unsigned cleaned = 0; cleaned < 2; cleaned++) {
        rig_load(rig, STAGE_FRAGMENT, 16,
                 PROGRAM(INST(AND, 1, SCALAR(0, 0, UD),
                              {SCALAR(0, 0, UD), NUMBER(~(cleaned * GEN_RENDER_HEADER_PARTS))},
                              .no_mask = true),
                         SEND(16, UD(112), UD(0), RENDER,
                              gen_lengths(2, 8, true) |
                                  gen_render_read_descriptor(16, GEN_FIRST_TARGET_READ, false)),
                         write_pixels(GEN_RENDER_SIMD16, 8)));
        rig_run(rig, 16);
        if (cleaned)
            ASSERT_RESULT(rig, WORDS(0, 7));
        else
            assert_complaint(rig, "the header of a read announces parts of a write");
    }
}

/* Each thread adds its 8 to a shared word, and then stores what it finds there. */
static void count_invocations(struct rig *rig, struct gen_inst signal, struct gen_inst wait)
{
    uint32_t address = gen_lengths(1, 0, false);
    rig_load(rig, STAGE_COMPUTE, 8,
             PROGRAM(COPY(2, NUMBER(0)),
                     SEND(8, NOTHING(UD), UD(2), DATA1,
                          address | gen_untyped_atomic_descriptor(GEN_ATOMIC_INCREMENT, 8, false,
                                                                  GEN_SURFACE_SHARED)),
                     INST(AND, 8, UD(3), {UD(0), NUMBER(0x8F000000)}), signal, wait,
                     SEND(8, UD(5), UD(2), DATA1,
                          gen_lengths(1, 1, false) |
                              gen_untyped_descriptor(false, 8, 1, GEN_SURFACE_SHARED)),
                     INST(SHL, 8, UD(4), {SCALAR(1, 0, UD), NUMBER(2)}),
                     SPLIT_SEND(NOTHING(UD), UD(4), UD(5), 1, DATA1,
                                address | gen_untyped_descriptor(true, 8, 1, STORAGE)),
                     COPY_HEADER(112),
                     SEND(8, NOTHING(UD), UD(112), SPAWNER, GEN_END_COMPUTE_DESCRIPTOR,
                          .end_of_thread = true)));
    rig->plain.words[PLAIN_SHARED][0] = 0;
    rig_run(rig, 24);
}

static void threads_meet_at_a_barrier(void **state)
{
    struct rig *rig = *state;
    struct gen_operand notification = gen_register(GEN_ARF, GEN_ARF_NOTIFICATION, 0, GEN_UD);
    struct gen_inst signal = SEND(8, NOTHING(UD), UD(3), GATEWAY, GEN_BARRIER_DESCRIPTOR);
    struct gen_inst wait = INST(WAIT, 1, notification, {notification}, .no_mask = true);
    count_invocations(rig, signal, wait);
    assert_memory_equal(rig->plain.words[PLAIN_STORAGE], WORDS(24, 24, 24), 32);
    count_invocations(rig, NOP, NOP);
    assert_memory_equal(rig->plain.words[PLAIN_STORAGE], WORDS(8, 16, 24), 32);
    count_invocations(rig, NOP, wait);
    assert_complaint(rig, "waits without having sent a barrier message");
    signal.src[0] = UD(0);
    count_invocations(rig, signal, wait);
    assert_complaint(rig, "dword 2 does not name the thread's barrier");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(the_sampler_takes_parameters_in_the_messages_order),
        RIG_TEST(a_sampler_header_must_skip_what_the_response_leaves_out),
        RIG_TEST(buffers_are_bounded_and_atomics_take_turns),
        RIG_TEST(a_byte_message_moves_only_its_own_bytes),
        RIG_TEST(a64_messages_take_a_quadword_for_each_channel),
        cmocka_unit_test(descriptors_are_those_of_anv),
        RIG_TEST(a_handle_must_be_that_of_a_bindless_array),
        RIG_TEST(scratch_blocks_follow_the_execution_mask),
        RIG_TEST(only_a_mask_keeps_the_rest_of_a_urb_slot),
        RIG_TEST(helpers_and_discarded_pixels_write_nothing),
        RIG_TEST(a_render_target_write_must_fit_its_form),
        RIG_TEST(a_render_target_read_needs_a_cleaned_header),
        RIG_TEST(threads_meet_at_a_barrier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
