/* Many threads and streams share a small arena, pool or hand-off, so that memory is reused as soon
 * as it may be. Every buffer is checked after a delay, in which an early reuse would spoil it. */
#include "stress.cuh"

#include <utility>

#include <unstall/arena.h>
#include <unstall/handoff.h>
#include <unstall/pinned.h>

enum {
    THREADS = 8,
    MOST_WORDS = 1 << 19,
    LONGEST_DELAY_US = 200
};

struct stamped {
    void *buffer;
    size_t words;
    uint32_t stamp;
};

/* The last three threads use the default streams. */
static cudaStream_t stream_of(int thread)
{
    return thread == THREADS - 1   ? nullptr
           : thread >= THREADS - 3 ? cudaStreamPerThread
                                   : new_stream();
}

static void use_arena(unstall_arena *arena, const settings &settings, int thread, generator &random)
{
    cudaStream_t stream = stream_of(thread);
    cudaStream_t idle = new_stream();
    stamped held[3] = {};
    for (int round = 0; round < settings.rounds; round++) {
        stamped &slot = held[random() % 3];
        if (slot.buffer) {
            delay(random() % LONGEST_DELAY_US, stream);
            check_later(slot.buffer, slot.words, slot.stamp, stream);
            REQUIRE_OK(unstall_arena_free(arena, slot.buffer, settings.sabotage ? idle : stream));
        }
        slot = {nullptr, random_words(random, MOST_WORDS), uint32_t(random())};
        unstall_status status = unstall_arena_allocate(arena, slot.words * 4, stream, &slot.buffer);
        EXPECT(status == UNSTALL_OK || status == UNSTALL_LIMIT_REACHED);
        if (slot.buffer)
            stamp_later(slot.buffer, slot.words, slot.stamp, stream);

        if (thread == 0 && round % 50 == 49) {
            for (stamped &live : held)
                if (live.buffer)
                    REQUIRE_OK(
                        unstall_arena_free(arena, std::exchange(live.buffer, nullptr), stream));
            REQUIRE_OK(unstall_arena_detach_stream(arena, stream));
            REQUIRE(cudaStreamDestroy(stream));
            stream = new_stream();
        }
    }
    REQUIRE(cudaStreamSynchronize(stream));
}

void stress_arena(const settings &settings)
{
    for (uint64_t flags : {0, int(UNSTALL_ARENA_SHORT_LIVED_STREAMS)}) {
        unstall_arena_options options = {sizeof options};
        options.capacity = 6 << 20;
        options.flags = flags;
        unstall_arena *arena;
        REQUIRE_OK(unstall_arena_create(&options, &arena));
        on_threads(THREADS, [&](int thread, generator &random) {
            use_arena(arena, settings, thread, random);
        });
        unstall_arena_statistics statistics = {sizeof statistics};
        REQUIRE_OK(unstall_arena_reset(arena, nullptr));
        REQUIRE_OK(unstall_arena_get_statistics(arena, &statistics));
        printf("%zu allocations, %zu behind another stream's event\n", statistics.allocations,
               statistics.stream_waits);
        EXPECT(statistics.largest_free_bytes == options.capacity);
        unstall_arena_destroy(arena);
    }
    expect_clean_unless_sabotaged(settings);
}

static void use_pool(unstall_pinned *pool, const settings &settings, int thread, generator &random)
{
    cudaStream_t stream = stream_of(thread);
    void *device;
    REQUIRE(cudaMalloc(&device, MOST_WORDS * 4));
    for (int round = 0; round < settings.rounds; round++) {
        stamped host = {nullptr, random_words(random, MOST_WORDS), uint32_t(random())};
        unstall_status status = unstall_pinned_acquire(pool, host.words * 4, &host.buffer);
        EXPECT(status == UNSTALL_OK || status == UNSTALL_LIMIT_REACHED);
        if (!host.buffer)
            continue;
        for (size_t i = 0; i < host.words; i++)
            ((uint32_t *)host.buffer)[i] = host.stamp + i;
        delay(random() % LONGEST_DELAY_US, stream);
        REQUIRE(cudaMemcpyAsync(device, host.buffer, host.words * 4, cudaMemcpyDefault, stream));
        REQUIRE_OK(settings.sabotage ? unstall_pinned_release_now(pool, host.buffer)
                                     : unstall_pinned_release(pool, host.buffer, stream));
        check_later(device, host.words, host.stamp, stream);
        if (!settings.sabotage && random() % 1000 == 0)
            REQUIRE_OK(unstall_pinned_trim(pool, 0));
    }
    REQUIRE(cudaStreamSynchronize(stream));
    REQUIRE(cudaFree(device));
}

void stress_pinned(const settings &settings)
{
    for (uint64_t flags : {0, int(UNSTALL_PINNED_QUIET_GROWTH)}) {
        unstall_pinned_options options = {sizeof options};
        /* Sabotaged, the pool must not have to unpin memory that is under a copy. */
        options.limit = settings.sabotage ? 0 : 16 << 20;
        options.flags = flags;
        unstall_pinned *pool;
        REQUIRE_OK(unstall_pinned_create(&options, &pool));
        on_threads(THREADS, [&](int thread, generator &random) {
            use_pool(pool, settings, thread, random);
        });
        unstall_pinned_statistics statistics = {sizeof statistics};
        REQUIRE_OK(unstall_pinned_trim(pool, 0));
        REQUIRE_OK(unstall_pinned_get_statistics(pool, &statistics));
        printf("%zu buffers, %zu growths, %zu waits at the limit\n", statistics.acquisitions,
               statistics.growths, statistics.waits);
        EXPECT(statistics.pinned_bytes == 0 && statistics.peak_pinned_bytes <= statistics.limit);
        unstall_pinned_destroy(pool);
    }
    expect_clean_unless_sabotaged(settings);
}

/* One parcel in this many is given back unused, on another stream. */
constexpr int DROP_PERIOD = 8;

static void send_frames(unstall_handoff *handoff, int count, generator &random)
{
    cudaStream_t stream = new_stream();
    cudaStream_t idle = new_stream();
    for (int frame = 0; frame < count; frame++) {
        unstall_parcel parcel;
        if (random() % DROP_PERIOD == 0) {
            REQUIRE_OK(unstall_handoff_acquire(handoff, stream, UNSTALL_FOREVER, &parcel));
            REQUIRE_OK(unstall_handoff_release(&parcel, idle));
        }
        REQUIRE_OK(unstall_handoff_acquire(handoff, stream, UNSTALL_FOREVER, &parcel));
        parcel.bytes = random_words(random, MOST_WORDS) * 4;
        parcel.tag = random();
        delay(random() % 4 ? 0 : random() % LONGEST_DELAY_US, stream);
        stamp_later(parcel.data, parcel.bytes / 4, parcel.tag, stream);
        REQUIRE_OK(unstall_handoff_send(&parcel, stream));
    }
}

static void join_frames(const unstall_handoff_input (&inputs)[2], const settings &settings,
                        generator &random)
{
    cudaStream_t stream = new_stream();
    cudaStream_t idle = new_stream();
    for (int frame = 0; frame < 2 * settings.rounds; frame++) {
        unstall_parcel parcels[2];
        REQUIRE_OK(unstall_handoff_join(inputs, 2, stream, UNSTALL_FOREVER, parcels));
        delay(random() % 4 ? 0 : random() % LONGEST_DELAY_US, stream);
        for (const unstall_parcel &parcel : parcels) {
            EXPECT(parcel.sequence == uint64_t(frame));
            bool drops = frame % DROP_PERIOD == 0;
            if (!drops)
                check_later(parcel.data, parcel.bytes / 4, parcel.tag, stream);
            REQUIRE_OK(
                unstall_handoff_release(&parcel, drops || settings.sabotage ? idle : stream));
        }
    }
}

/* Two senders on each of two hand-offs, and four receivers that each join both. */
void stress_handoff(const settings &settings)
{
    unstall_handoff_options options = {sizeof options};
    options.buffer_bytes = MOST_WORDS * 4;
    options.receivers = 4;
    unstall_handoff *handoffs[2];
    for (unstall_handoff *&handoff : handoffs)
        REQUIRE_OK(unstall_handoff_create(&options, &handoff));
    on_threads(THREADS, [&](unsigned thread, generator &random) {
        if (thread < options.receivers)
            join_frames({{handoffs[0], thread}, {handoffs[1], thread}}, settings, random);
        else
            send_frames(handoffs[thread % 2], settings.rounds, random);
    });
    for (unstall_handoff *handoff : handoffs)
        unstall_handoff_destroy(handoff);
    expect_clean_unless_sabotaged(settings);
}
