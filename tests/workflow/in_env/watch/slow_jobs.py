"""Jobs that are slow for one cause each. It runs the one that its argument names."""

import queue
import sys
import threading
import time
from contextlib import nullcontext
from types import SimpleNamespace

import torch
from PIL import Image
from training import Model, Rows, loader, train, values


def slow_opening():
    delay = (
        "lambda event, given: event == 'open' and str(given[0]).endswith('.bin') and sleep(0.01)"
    )
    open("sample.bin", "w").close()
    sys.addaudithook(eval(compile(delay, "<mount>", "eval"), {"sleep": time.sleep}))
    train(loader(Rows(change=lambda _index: open("sample.bin").close() or 0), shuffle=True))


def idle_workers():
    class OneShard(torch.utils.data.IterableDataset):
        def __iter__(self):
            for index in range(96 * (torch.utils.data.get_worker_info().id == 0)):
                time.sleep(0.005)
                yield values(index)

    train(loader(OneShard(), 2))


def excess_decoding():
    Image.effect_noise((1500, 1500), 40).convert("RGB").save("large.jpg")
    train(
        loader(Rows(24, lambda _index: Image.open("large.jpg").getpixel((0, 0))[0]), shuffle=True)
    )


def work_in_the_step():
    def prefetched(batches):
        for batch in batches:
            time.sleep(0.05)
            yield batch

    model, batches = Model(), loader(Rows(), shuffle=True)
    for _epoch in range(2):
        for batch in prefetched(batches):
            model.step(batch)


def without_a_data_loader():
    def get_batch():
        time.sleep(0.03)  # the slow line
        return torch.rand(6, 12)

    model = torch.nn.Linear(12, 1)
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    for _step in range(80):
        for _part in range(2):
            inputs = get_batch()
            model(inputs).sum().backward()
        optimizer.step()
        time.sleep(0.02)  # which is no work on data
    open("has-trained", "w").close()


def with_a_model_of_a_gpu():
    """A thread loads a batch in 70 ms, and a made-up CUDA stream works on it for 60 ms."""
    from loaderbench.diagnosis.recording import device_clock

    stream = SimpleNamespace(device=0, busy_until=0)

    class Event:
        def __init__(self, enable_timing):
            assert threading.current_thread() is threading.main_thread()

        def record(self, _stream):
            self.reached = max(time.monotonic(), stream.busy_until)

        def query(self):
            return self.reached <= time.monotonic()

        def elapsed_time(self, later):
            return 1000 * (later.reached - self.reached)

    cuda = SimpleNamespace(Event=Event, device=nullcontext, is_current_stream_capturing=bool)
    device_clock.torch = SimpleNamespace(cuda=cuda)
    device_clock.DeviceClock.follow = lambda clock, _optimizer: setattr(clock, "_stream", stream)
    batches = loader(Rows(60, lambda _index: time.sleep(0.07) or 0), batch_size=1)
    waiting, model, idle_s = queue.Queue(2), Model(), []
    threading.Thread(target=lambda: [*map(waiting.put, batches)]).start()
    for _step in range(60):
        model.step(waiting.get())
        idle_s.append(max(0, time.monotonic() - stream.busy_until))
        stream.busy_until = max(time.monotonic(), stream.busy_until) + 0.06
    print(sum(idle_s[2:]) / (sum(idle_s[2:]) + 58 * 0.06))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
