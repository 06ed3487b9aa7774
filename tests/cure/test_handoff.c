/* The hand-off, against the stand-in driver. */
#include <unstall/handoff.h>

#include "cure_test.h"
#include "system_faults.h"

enum {
    BYTES = 300,
    RECEIVERS = 3,
    FRAMES = 1000
};

static unstall_handoff *new_handoff(unsigned depth, unsigned receivers)
{
    unstall_handoff_options options = {
        .size = sizeof options, .buffer_bytes = BYTES, .depth = depth, .receivers = receivers};
    unstall_handoff *handoff;
    RETRY(unstall_handoff_create(&options, &handoff));
    return handoff;
}

static void write_parcel(unstall_parcel *parcel, uint8_t value, CUstream stream)
{
    parcel->tag = value;
    stand_in_fill(stream, parcel->data, parcel->bytes, value);
}

static void read_parcel(const unstall_parcel *parcel, CUstream stream)
{
    stand_in_check(stream, parcel->data, parcel->bytes, (uint8_t)parcel->tag);
}

static void send_frame(unstall_handoff *handoff, uint8_t value, CUstream stream)
{
    unstall_parcel parcel;
    RETRY(unstall_handoff_acquire(handoff, stream, 0, &parcel));
    write_parcel(&parcel, value, stream);
    RETRY(unstall_handoff_send(&parcel, stream));
}

/* One thread plays two senders and the receivers, in a random order. */
struct program {
    unstall_handoff *handoff;
    uint64_t random;
    bool releases_early;
    CUstream streams[2 + RECEIVERS];
    unstall_parcel held[2 + RECEIVERS];
    uint64_t received[RECEIVERS];
};

static void step_sender(struct program *program, unstall_parcel *parcel, CUstream stream)
{
    if (parcel->handoff) {
        bool gives_up = random_below(&program->random, 8) == 0;
        assert_ok((gives_up ? unstall_handoff_release : unstall_handoff_send)(parcel, stream));
        parcel->handoff = NULL;
    } else if (unstall_handoff_acquire(program->handoff, stream, 0, parcel) == UNSTALL_OK) {
        parcel->bytes = 1 + random_below(&program->random, BYTES);
        write_parcel(parcel, (uint8_t)random_below(&program->random, 256), stream);
    }
}

static void step_receiver(struct program *program, unsigned receiver, unstall_parcel *parcel,
                          CUstream stream)
{
    if (parcel->handoff) {
        assert_ok(unstall_handoff_release(parcel, program->releases_early ? NULL : stream));
        parcel->handoff = NULL;
        return;
    }
    /* A parcel that is only listed is dropped unread, and without waiting for its writer. */
    unstall_handoff_input input = {program->handoff, receiver};
    bool drops = random_below(&program->random, 3) == 0;
    if (drops ? unstall_handoff_list(&input, 1, 0, parcel)
              : unstall_handoff_join(&input, 1, stream, 0, parcel))
        return;
    assert_int_equal(parcel->sequence, program->received[receiver]++);
    if (!drops)
        read_parcel(parcel, stream);
}

static void run_random_program(uint64_t seed, bool releases_early)
{
    unsigned receivers = 1 + (unsigned)(seed % RECEIVERS);
    struct program program = {.handoff = new_handoff(1 + (unsigned)(seed % 4), receivers),
                              .random = seed,
                              .releases_early = releases_early};
    for (unsigned stage = 0; stage < 2 + receivers; stage++)
        program.streams[stage] = stand_in_stream(0);
    for (int step = 0; step < 3000; step++) {
        unsigned stage = random_below(&program.random, 2 + receivers);
        if (stage < 2)
            step_sender(&program, &program.held[stage], program.streams[stage]);
        else
            step_receiver(&program, stage - 2, &program.held[stage], program.streams[stage]);
        if (random_below(&program.random, 20) == 0)
            stand_in_run(10);
    }
    assert_true(program.received[0] > 50);
    assert_int_equal(stand_in_counts().host_waits + stand_in_counts().queries, 0);
    unstall_handoff_destroy(program.handoff);
}

TEST(random_pipelines_deliver_every_frame_intact_and_in_order)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        stand_in_begin(seed);
        run_random_program(seed, false);
        stand_in_end();
    }
}

TEST(the_stand_in_catches_a_release_on_the_wrong_stream)
{
    run_random_program(1, true);
    assert_true(stand_in_counts().wrong_checks > 0);
    stand_in_forgive_wrong_checks();
}

TEST(a_receiver_never_waits_for_a_later_frame)
{
    unstall_handoff *handoff = new_handoff(2, 1);
    CUstream sender = stand_in_stream(0);
    CUstream receiver = stand_in_stream(0);
    send_frame(handoff, 1, sender);
    stand_in_run(100);
    send_frame(handoff, 2, sender);
    for (int frame = 1; frame <= 2; frame++) {
        unstall_parcel parcel;
        assert_ok(unstall_handoff_receive(handoff, 0, receiver, 0, &parcel));
        read_parcel(&parcel, receiver);
        stand_in_run_all_but(sender);
        assert_int_equal(stand_in_is_idle(receiver), frame == 1);
    }
    unstall_handoff_destroy(handoff);
}

/* The next frame's writer must not get past the work in `late`. */
static void check_next_writer_waits_for(unstall_handoff *handoff, CUstream late)
{
    CUstream writer = stand_in_stream(0);
    send_frame(handoff, 2, writer);
    stand_in_run_all_but(late);
    assert_false(stand_in_is_idle(writer));
    unstall_handoff_destroy(handoff);
}

TEST(a_receiver_may_drop_a_parcel_on_any_stream)
{
    unstall_handoff *handoff = new_handoff(1, 1);
    CUstream late = stand_in_stream(0);
    unstall_parcel parcel;
    send_frame(handoff, 1, late);
    assert_ok(unstall_handoff_receive(handoff, 0, stand_in_stream(0), 0, &parcel));
    assert_ok(unstall_handoff_release(&parcel, stand_in_stream(0)));
    check_next_writer_waits_for(handoff, late);
}

TEST(a_sender_may_drop_a_parcel_on_any_stream)
{
    unstall_handoff *handoff = new_handoff(1, 1);
    CUstream late = stand_in_stream(0);
    unstall_parcel parcel;
    send_frame(handoff, 1, stand_in_stream(0));
    assert_ok(unstall_handoff_receive(handoff, 0, late, 0, &parcel));
    read_parcel(&parcel, late);
    assert_ok(unstall_handoff_release(&parcel, late));
    assert_ok(unstall_handoff_acquire(handoff, stand_in_stream(0), 0, &parcel));
    assert_ok(unstall_handoff_release(&parcel, stand_in_stream(0)));
    check_next_writer_waits_for(handoff, late);
}

TEST(a_join_takes_all_of_its_inputs_or_none)
{
    unstall_handoff_input inputs[] = {{new_handoff(2, 1), 0}, {new_handoff(2, 1), 0}};
    CUstream senders[] = {stand_in_stream(0), stand_in_stream(0)};
    unstall_parcel parcels[2];
    send_frame(inputs[0].handoff, 1, senders[0]);
    send_frame(inputs[0].handoff, 2, senders[0]);
    assert_status(unstall_handoff_join(inputs, 2, NULL, 1, parcels), UNSTALL_NOT_READY);
    assert_null(parcels[0].data);

    send_frame(inputs[1].handoff, 3, senders[1]);
    assert_ok(unstall_handoff_list(inputs, 2, 0, parcels));
    assert_true(stand_in_is_idle(NULL));
    for (int i = 0; i < 2; i++) {
        assert_int_equal(parcels[i].tag, i ? 3 : 1);
        assert_ptr_equal(parcels[i].stream, senders[i]);
        assert_non_null(parcels[i].ready);
        unstall_handoff_destroy(inputs[i].handoff);
    }
}

TEST(the_programs_own_buffers_go_between_devices)
{
    static char memory[2][BYTES];
    unstall_handoff_options options = {.size = sizeof options,
                                       .buffer_bytes = BYTES,
                                       .buffers = (void *[]){memory[0], memory[1]},
                                       .depth = 2,
                                       .receiver_devices = (int[]){1}};
    unstall_handoff *handoff;
    assert_ok(unstall_handoff_create(&options, &handoff));
    CUstream receiver = stand_in_stream(1);
    for (uint8_t frame = 0; frame < 20; frame++) {
        unstall_parcel parcel;
        send_frame(handoff, frame, NULL);
        assert_ok(unstall_handoff_receive(handoff, 0, receiver, 0, &parcel));
        assert_ptr_equal(parcel.data, memory[frame % 2]);
        read_parcel(&parcel, receiver);
        assert_status(unstall_handoff_release(&parcel, stand_in_stream(0)), UNSTALL_WRONG_DEVICE);
        assert_ok(unstall_handoff_release(&parcel, receiver));
    }
    unstall_handoff_destroy(handoff);
    assert_int_equal(stand_in_counts().host_waits, 0);
}

TEST(what_was_sent_outlives_a_close)
{
    unstall_handoff *handoff = new_handoff(3, 1);
    unstall_parcel late;
    unstall_parcel parcel;
    send_frame(handoff, 1, NULL);
    assert_ok(unstall_handoff_acquire(handoff, NULL, 0, &late));
    assert_ok(unstall_handoff_close(handoff));
    assert_status(unstall_handoff_send(&late, NULL), UNSTALL_CLOSED);
    assert_ok(unstall_handoff_release(&late, NULL));
    assert_status(unstall_handoff_acquire(handoff, NULL, 0, &parcel), UNSTALL_CLOSED);
    assert_ok(unstall_handoff_receive(handoff, 0, NULL, 0, &parcel));
    assert_status(unstall_handoff_receive(handoff, 0, NULL, UNSTALL_FOREVER, &parcel),
                  UNSTALL_CLOSED);
    unstall_handoff_destroy(handoff);
}

static bool wait_or_close(void *handoff, unsigned number)
{
    unstall_parcel parcel;
    if (number == 0)
        return unstall_handoff_acquire(handoff, NULL, UNSTALL_FOREVER, &parcel) == UNSTALL_CLOSED;
    if (number == 1)
        return unstall_handoff_receive(handoff, 0, NULL, UNSTALL_FOREVER, &parcel) ==
               UNSTALL_CLOSED;
    await_sleepers(2);
    return unstall_handoff_close(handoff) == UNSTALL_OK;
}

TEST(a_close_wakes_both_sides)
{
    unstall_handoff *handoff = new_handoff(1, 1);
    unstall_parcel only;
    assert_ok(unstall_handoff_acquire(handoff, NULL, 0, &only));
    on_threads(3, wait_or_close, handoff);
    unstall_handoff_destroy(handoff);
}

TEST(bad_calls_leave_it_usable)
{
    unstall_handoff *handoff = new_handoff(1, 1);
    unstall_parcel sent;
    unstall_parcel parcel;
    assert_status(unstall_handoff_receive(handoff, 1, NULL, 0, &parcel), UNSTALL_INVALID_ARGUMENT);
    assert_status(unstall_handoff_join(NULL, 0, NULL, 0, &parcel), UNSTALL_INVALID_ARGUMENT);
    assert_status(unstall_handoff_send(&parcel, NULL), UNSTALL_FOREIGN_POINTER);
    assert_ok(unstall_handoff_acquire(handoff, NULL, 0, &sent));
    assert_status(unstall_handoff_acquire(handoff, NULL, 0, &parcel), UNSTALL_NOT_READY);
    assert_ok(unstall_handoff_send(&sent, NULL));
    assert_status(unstall_handoff_send(&sent, NULL), UNSTALL_ALREADY_RELEASED);
    assert_ok(unstall_handoff_receive(handoff, 0, NULL, 0, &parcel));
    assert_status(unstall_handoff_send(&parcel, NULL), UNSTALL_OUT_OF_ORDER);
    assert_ok(unstall_handoff_release(&parcel, NULL));
    assert_status(unstall_handoff_release(&parcel, NULL), UNSTALL_ALREADY_RELEASED);

    /* A spent parcel can't pass for the new one with the same buffer. */
    assert_ok(unstall_handoff_acquire(handoff, NULL, 0, &parcel));
    assert_status(unstall_handoff_send(&sent, NULL), UNSTALL_ALREADY_RELEASED);
    assert_ok(unstall_handoff_send(&parcel, NULL));
    unstall_handoff_destroy(handoff);

    const size_t size = sizeof(unstall_handoff_options);
    const unstall_handoff_options bad[] = {{.size = size, .buffer_bytes = SIZE_MAX / 2},
                                           {.size = size, .depth = 1 << 20},
                                           {.size = size, .receivers = UINT32_MAX},
                                           {.size = size, .buffers = (void *[]){NULL}}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_status(unstall_handoff_create(&bad[i], &handoff), UNSTALL_INVALID_ARGUMENT);
    const unstall_handoff_options huge = {.size = size, .buffer_bytes = 1024 * MIB};
    assert_status(unstall_handoff_create(&huge, &handoff), UNSTALL_NO_MEMORY);
    assert_null(handoff);
}

static void every_path(void)
{
    stand_in_begin(1);
    unstall_handoff *handoff = new_handoff(1, 2);
    const unstall_handoff_input inputs[] = {{handoff, 0}, {handoff, 1}};
    CUstream receiver = stand_in_stream(0);
    for (uint8_t frame = 0; frame < 3; frame++) {
        unstall_parcel parcels[2];
        RETRY(unstall_handoff_acquire(handoff, NULL, 0, parcels));
        RETRY(unstall_handoff_release(parcels, receiver));
        send_frame(handoff, frame, NULL);
        RETRY(unstall_handoff_join(inputs, 2, receiver, 0, parcels));
        for (int i = 0; i < 2; i++) {
            read_parcel(&parcels[i], receiver);
            RETRY(unstall_handoff_release(&parcels[i], receiver));
        }
    }
    unstall_handoff_destroy(handoff);
    stand_in_end();
}

TEST(a_failure_at_any_call_loses_nothing)
{
    assert_true(faults_sweep(every_path) > 80);
}

static bool send_many(unstall_handoff *handoff, CUstream stream)
{
    static _Atomic unsigned finished;
    for (int frame = 0; frame < FRAMES; frame++) {
        unstall_parcel parcel;
        if (unstall_handoff_acquire(handoff, stream, UNSTALL_FOREVER, &parcel) != UNSTALL_OK)
            return false;
        write_parcel(&parcel, (uint8_t)frame, stream);
        if (unstall_handoff_send(&parcel, stream) != UNSTALL_OK)
            return false;
        stand_in_run(3);
    }
    return ++finished < 2 || unstall_handoff_close(handoff) == UNSTALL_OK;
}

static bool run_stage(void *handoff, unsigned number)
{
    CUstream stream = stand_in_stream(0);
    if (number >= RECEIVERS)
        return send_many(handoff, stream);
    unstall_parcel parcel;
    uint64_t count = 0;
    while (unstall_handoff_receive(handoff, number, stream, UNSTALL_FOREVER, &parcel) ==
           UNSTALL_OK) {
        read_parcel(&parcel, stream);
        if (parcel.sequence != count++ || unstall_handoff_release(&parcel, stream) != UNSTALL_OK)
            return false;
    }
    return count == 2 * FRAMES;
}

TEST(threads_fan_in_and_out)
{
    unstall_handoff *handoff = new_handoff(4, RECEIVERS);
    on_threads(RECEIVERS + 2, run_stage, handoff);
    unstall_handoff_destroy(handoff);
    assert_int_equal(stand_in_counts().checks, 2 * FRAMES * RECEIVERS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_pipelines_deliver_every_frame_intact_and_in_order),
        WITH_STAND_IN(the_stand_in_catches_a_release_on_the_wrong_stream),
        WITH_STAND_IN(a_receiver_never_waits_for_a_later_frame),
        WITH_STAND_IN(a_receiver_may_drop_a_parcel_on_any_stream),
        WITH_STAND_IN(a_sender_may_drop_a_parcel_on_any_stream),
        WITH_STAND_IN(a_join_takes_all_of_its_inputs_or_none),
        WITH_STAND_IN(the_programs_own_buffers_go_between_devices),
        WITH_STAND_IN(what_was_sent_outlives_a_close),
        WITH_STAND_IN(a_close_wakes_both_sides),
        WITH_STAND_IN(bad_calls_leave_it_usable),
        cmocka_unit_test(a_failure_at_any_call_loses_nothing),
        WITH_STAND_IN(threads_fan_in_and_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
