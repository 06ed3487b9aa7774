/* The linker sends the library's allocations, mappings and threads through system_faults.c. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* A fragmented machine: each huge-page fault takes this much longer. */
extern _Atomic uint64_t huge_fault_delay_ns;
extern atomic_long huge_faults;
extern atomic_long small_faults;

extern _Thread_local long threads_joined;

/* Returns once that many threads wait on a condition. Each holds its lock until it does. */
void await_sleepers(long count);

/* Called where this thread would wait for the dynamic loader's lock. */
extern _Thread_local void (*in_the_loader)(void);
