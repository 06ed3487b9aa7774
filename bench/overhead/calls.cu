// Times CUDA calls in turns, on request, for compare.py. It prints its pid when it is ready. Then
// each line of input, `WHAT COUNT`, gets that many times in nanoseconds.
#include <chrono>
#include <functional>
#include <iostream>
#include <map>
#include <sched.h>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

#include "support/cuda_require.h"

// Under the launch queue's depth of about 1,020, so that no launch waits for room.
constexpr int BATCH = 500;
constexpr int THREADS = 8;
constexpr int STREAMS_EACH = 1000;

__global__ void nothing()
{
}

template <typename Work> static long time_ns(Work work)
{
    auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
}

template <typename Call> static long time_batch(Call call)
{
    long taken = time_ns([&] {
        for (int i = 0; i < BATCH; i++)
            call();
    });
    REQUIRE(cudaDeviceSynchronize());
    return taken;
}

static void churn_streams(const cpu_set_t &cores)
{
    sched_setaffinity(0, sizeof cores, &cores);
    for (int i = 0; i < STREAMS_EACH; i++) {
        cudaStream_t stream;
        REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        nothing<<<1, 1, 0, stream>>>();
        REQUIRE(cudaStreamSynchronize(stream));
        REQUIRE(cudaStreamDestroy(stream));
    }
}

static void churn_on_threads(const cpu_set_t &cores)
{
    std::vector<std::thread> threads(THREADS);
    for (std::thread &thread : threads)
        thread = std::thread(churn_streams, cores);
    for (std::thread &thread : threads)
        thread.join();
}

int main()
{
    cpu_set_t cores; // compare.py will tie this thread to one of them
    sched_getaffinity(0, sizeof cores, &cores);
    int device = 0;
    long driver_start = time_ns([&] { REQUIRE(cudaGetDeviceCount(&device)); });
    cudaStream_t stream;
    REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    const std::map<std::string, std::function<long()>> measures = {
        {"start", [&] { return driver_start; }},
        {"launches", [&] { return time_batch([&] { nothing<<<1, 1, 0, stream>>>(); }); }},
        {"getters", [&] { return time_batch([&] { cudaGetDevice(&device); }); }},
        {"streams", [&] { return time_ns([&] { churn_on_threads(cores); }); }}};
    std::cout << getpid() << '\n';
    std::string what;
    // Reading flushes the output.
    for (int count; std::cin >> what >> count; std::cout << '\n') {
        while (count-- > 0)
            std::cout << measures.at(what)() << ' ';
    }
    REQUIRE(cudaGetLastError());
}
