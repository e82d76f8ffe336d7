"""The gaze rig's simulated 1,200 Hz tracker, in a process of its own, and the network namespace that it runs in."""

import multiprocessing
import socket
import time
from collections import deque
from contextlib import suppress
from itertools import chain

import numpy as np

from app.gaze.live.lsl_library import load_pylsl
from app.gaze.live.settings import TrackerSettings, TrackerType
from tests.gaze_trackers import format_record, receive_commands

RATE_HZ = 1200
NOISE_PX = 2.0
PARKING_POINT = 8, 8  # Outside the window.
# liblsl's outlets listen on every interface, so the rig runs where loopback is the only one.
ISOLATION_PREFIX = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
_GAZEPOINT_START_SECONDS, _GAZEPOINT_SCALE = 700.0, 1.00005  # Its clock is 50 ppm fast.


def encode_number(number):
    """Return the left pupil size of sample `number`, which shows that values and times belong together."""
    return 3 + number % 100 / 100


class SimulatedTracker:
    """Sample n is taken at `start_seconds + n / RATE_HZ` on the system clock."""

    def __init__(self, route, screen_size, batch_seconds=0):
        """`batch_seconds` is the minimum interval between transmissions."""
        context = multiprocessing.get_context("spawn")
        self._batch_seconds = batch_seconds
        self.route, self.screen_size, self.start_seconds = TrackerType(route), screen_size, time.perf_counter()
        self.position = PARKING_POINT
        self._move_receiver, self._move_sender = context.Pipe(duplex=False)
        self._listener = socket.create_server(("127.0.0.1", 0))
        port = self._listener.getsockname()[1]
        self.settings = TrackerSettings(self.route, port=port, markers=route == "lsl", screen_width_mm=520)
        process = context.Process(target=self._serve_lsl if route == "lsl" else self._serve_gazepoint, daemon=True)
        process.start()
        self.process = process

    def compute_sample_numbers(self, tracker_ms):
        if self.route is TrackerType.LSL:
            return np.rint((tracker_ms / 1000 - self.start_seconds - self.measure_lsl_offset()) * RATE_HZ)
        return np.rint((tracker_ms / 1000 - _GAZEPOINT_START_SECONDS) / _GAZEPOINT_SCALE * RATE_HZ)

    def measure_lsl_offset(self):
        read_clock = load_pylsl(self.settings).local_clock
        return float(np.median([read_clock() - time.perf_counter() for _ in range(99)]))

    def move_gaze(self, point):
        """Every sample from now on is at `point`, even if the tracker's process is behind its schedule."""
        self.position = point
        self._move_sender.send((time.perf_counter(), point))

    def _iter_batches(self):
        """Yield the samples that are due: each one's number, and both eyes' positions as fractions of the screen."""
        rng, start = np.random.default_rng(1), int((time.perf_counter() - self.start_seconds) * RATE_HZ)
        moves = deque()
        while True:
            time.sleep(max(self.start_seconds + start / RATE_HZ - time.perf_counter(), self._batch_seconds))
            end, batch = int((time.perf_counter() - self.start_seconds) * RATE_HZ) + 1, []
            while self._move_receiver.poll():
                moves.append(self._move_receiver.recv())
            for number, noise in enumerate(rng.normal(0, NOISE_PX, (end - start, 2, 2)).tolist(), start):
                while moves and moves[0][0] <= self.start_seconds + number / RATE_HZ:
                    self.position = moves.popleft()[1]
                (x, y), (width, height) = self.position, self.screen_size
                batch.append((number, *(((x + dx) / width, (y + dy) / height) for dx, dy in noise)))
            yield batch
            start = end

    def _serve_gazepoint(self):
        client = self._listener.accept()[0]
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        receive_commands(client)
        with suppress(OSError):
            for batch in self._iter_batches():
                records = (
                    format_record(
                        n, _GAZEPOINT_START_SECONDS + _GAZEPOINT_SCALE * n / RATE_HZ, *point, True, encode_number(n)
                    )
                    for n, point, _ in batch
                )
                client.sendall(b"".join(records))

    def _serve_lsl(self):
        pylsl, offset = load_pylsl(self.settings), self.measure_lsl_offset()
        info = pylsl.StreamInfo("Simulated", "Gaze", 6, RATE_HZ, pylsl.cf_float32, "simulated")
        channels = info.desc().append_child("channels")
        for eye in ("left", "right"):
            for kind, unit in (("ScreenX", "screencoords"), ("ScreenY", "screencoords"), ("Diameter", "mm")):
                channel = channels.append_child("channel")
                for name, value in {"label": f"{eye} {kind}", "eye": eye, "type": kind, "unit": unit}.items():
                    channel.append_child_value(name, value)
        outlet, rng = pylsl.StreamOutlet(info), np.random.default_rng(2)
        for number, left, right in chain.from_iterable(self._iter_batches()):
            values = [*left, encode_number(number), *right, rng.normal(3.5, 0.02)]
            outlet.push_sample(values, self.start_seconds + offset + number / RATE_HZ)
