/* A change is marked as automatic only where a cure would act. */
#include "model/build.h"
#include "remedies/program.h"

enum {
    MIB = 1 << 20,
};

static bool is_automatic(struct program *program, uint64_t shrinkage)
{
    for (int step = 0; step < program->steps; step++) {
        struct call *call = program_call(program, 10, "cudaMalloc", 500);
        call->object = MIB;
        call->bytes = MIB - shrinkage * (uint64_t)step;
        program_launch(program, 11, 1, 100);
        program_drain(program, 12, "cudaFree", 500)->object = MIB;
    }
    program_end(program);
    const struct offer *offer = program_offer(program, "reuse-memory");
    assert_non_null(offer);
    return offer->automatic.ns > 0;
}

PROGRAM_TEST(one_size_again_and_again_is_cured)
{
    assert_true(is_automatic(program, 0));
}

PROGRAM_TEST(sizes_that_never_recur_are_not)
{
    assert_false(is_automatic(program, 256));
}

PROGRAM_TEST(nor_is_a_process_with_two_devices)
{
    struct model *model = program->scene.model;
    model_queue(model, model_device(model, 0, 1), 7);
    assert_false(is_automatic(program, 0));
}

static bool is_staged(struct program *program, uint64_t bytes)
{
    for (int step = 0; step < 100; step++) {
        program_copy(program, 10, COPY_TO_DEVICE, OP_PAGEABLE, bytes);
        program_launch(program, 11, 1, 100);
    }
    program_end(program);
    const struct offer *offer = program_offer(program, "pin-buffer");
    assert_non_null(offer);
    return offer->automatic.ns > 0;
}

PROGRAM_TEST(copies_that_any_machine_would_stage_are_cured)
{
    assert_true(is_staged(program, UINT64_C(12) * MIB));
}

PROGRAM_TEST(those_that_only_a_small_one_would_are_not)
{
    assert_false(is_staged(program, UINT64_C(9) * MIB));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_size_again_and_again_is_cured),
        cmocka_unit_test(sizes_that_never_recur_are_not),
        cmocka_unit_test(nor_is_a_process_with_two_devices),
        cmocka_unit_test(copies_that_any_machine_would_stage_are_cured),
        cmocka_unit_test(those_that_only_a_small_one_would_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
