"""opencl_blocks.py SCENARIO: records blocks of a PyOpenCL program into the current folder."""

import ctypes
import os
import sys
import threading
import time

import numpy
import pyopencl as cl
import unstall

SOURCE = """
kernel void first(global float *x) { x[get_global_id(0)] += 1; }
kernel void second(global float *x) { x[get_global_id(0)] += 10; }
"""
COUNT = 1 << 16

context = cl.create_some_context(interactive=False)
PROFILED = cl.command_queue_properties.PROFILING_ENABLE
queue = cl.CommandQueue(context, properties=PROFILED)
program = cl.Program(context, SOURCE).build()
values = numpy.zeros(COUNT, "f4")
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)


def step(kernel, queue=queue):
    kernel(queue, (COUNT,), None, buffer)  # site: launch
    cl.enqueue_copy(queue, values, buffer)  # site: download


def twice():
    for name, steps in ("first", 5), ("second", 8):
        # The driver is free to give this the last one's handle.
        kernel = cl.Kernel(program, name)
        step(kernel)
        with unstall.record(name):
            for _ in range(steps):
                step(kernel)
        step(kernel)
        del kernel
    assert set(values) == {7 + 100}
    with open("/proc/self/maps") as maps:
        assert f"{os.getcwd()}/second/launch" not in maps.read()


def own_queue():
    kernel = cl.Kernel(program, "first")
    with unstall.record("first"):
        made = cl.CommandQueue(context)
        step(kernel, made)
    assert made.properties == 0
    with unstall.record("second"):
        step(kernel, made)
        assert made.properties == 0


def plain_queue():
    plain = cl.CommandQueue(context)
    with unstall.record("first"):
        for _ in range(3):
            step(cl.Kernel(program, "first"), plain)


def host_code():
    kernel = cl.Kernel(program, "first")
    step(kernel)
    with unstall.record("first"):
        for _ in range(20):
            time.sleep(0.02)  # site: sleep
            step(kernel)


def busy_thread():
    """Another thread is in and out of calls while blocks begin and end."""
    rounds = []
    done = threading.Event()

    def work():
        own = cl.CommandQueue(context, properties=PROFILED)
        while not done.is_set():
            cl.enqueue_copy(own, values, buffer)  # site: other
            rounds.append(None)

    thread = threading.Thread(target=work)
    thread.start()
    for number in range(6):
        with unstall.record(str(number)):
            wanted = len(rounds) + 3
            while len(rounds) < wanted:
                time.sleep(0.001)
    done.set()
    thread.join()


def stuck_thread():
    """A call begins in one block, and returns in the next."""
    event = cl.UserEvent(context)
    thread = threading.Thread(target=cl.wait_for_events, args=([event],))
    with unstall.record("first") as run:
        thread.start()
        while not unstall.load(run.path).calls:
            time.sleep(0.01)
    with unstall.record("second"):
        event.set_status(cl.command_execution_status.COMPLETE)
        thread.join()


def spins():
    """The first block ends amid a stretch of queries. Only C makes them closely enough."""
    event = cl.UserEvent(context)
    spin = ctypes.CDLL(sys.argv[2]).spin
    for name, count in ("first", 1000), ("second", 1):
        with unstall.record(name):
            spin(ctypes.c_void_p(event.int_ptr), count)


def fork():
    with unstall.record("first"):
        child = os.fork()
        if child:
            assert os.waitpid(child, 0)[1] == 0
            queue.finish()
    if not child:
        os._exit(0)


def raises():
    try:
        with unstall.record() as run:
            queue.finish()
            raise KeyError
    except KeyError:
        assert run.report().call_count == 1
        print(run.path)


globals()[sys.argv[1]]()
