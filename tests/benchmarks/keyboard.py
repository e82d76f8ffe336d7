"""Send real X key events from a separate process that records each send time."""

import ctypes
import multiprocessing
import random
import time


def _send_keys(pipe, text, delay_range):
    x11, xtest = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXtst.so.6")
    x11.XOpenDisplay.restype = ctypes.c_void_p
    display = ctypes.c_void_p(x11.XOpenDisplay(None))
    rng, send_times = random.Random(1), []
    for character in text:
        time.sleep(rng.uniform(*delay_range))
        code = x11.XKeysymToKeycode(display, ord(character)) & 0xFF
        for is_press in (True, False):
            xtest.XTestFakeKeyEvent(display, code, is_press, 0)
        send_times.append(time.perf_counter())
        x11.XFlush(display)
    time.sleep(0.2)
    pipe.send(send_times)


def start_typing(text, delay_range=(0.03, 0.09)):
    """Type lower-case `text` in a subprocess. Return a pipe that then receives the send times."""
    context = multiprocessing.get_context("spawn")
    parent_pipe, child_pipe = context.Pipe()
    context.Process(target=_send_keys, args=(child_pipe, text, delay_range), daemon=True).start()
    return parent_pipe
