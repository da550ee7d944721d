"""Passes ashlab's shards to a Dask cluster, which schedules and retries them.

A line in is `ID TASK`. A line out is `threads N`, `done ID RESULT` or `failed CAUSE`. Tasks and results are opaque text.
"""

import importlib.metadata
import json
import os
import platform
import re
import subprocess
import sys
import threading
import time
from functools import partial
from typing import NoReturn

from distributed import Client, Future, Security

SILENCE_SECONDS = 20
NO_WORKER_SECONDS = 120
RETRIES = 3
OLDEST_DISTRIBUTED = (2024, 1)
SPEAKING = threading.Lock()


def say(line: str) -> None:
    # A long line takes several writes to a pipe, and another thread's could come between them.
    with SPEAKING:
        sys.stdout.write(line + "\n")
        sys.stdout.flush()


def fail(cause: str) -> NoReturn:
    say("failed " + json.dumps(cause))
    os._exit(1)


def version(binary: str) -> str:
    try:
        return subprocess.run([binary, "--version"], capture_output=True, text=True, check=False).stdout.strip()
    except OSError as error:
        return f"no `{binary}` ({error.strerror})"


def work(binary: str, task: str) -> str:
    ran = subprocess.run([binary, "work", "--jobs", "1"], input=task, capture_output=True, text=True, check=False)
    if ran.returncode != 0:
        raise RuntimeError(f"a worker's ashlab ended with status {ran.returncode}: {ran.stderr[-2000:]}")
    return ran.stdout.strip()


def finish(name: str, future: "Future[str]") -> None:
    try:
        say(f"done {name} {future.result()}")
    except BaseException as error:  # noqa: BLE001 - a cancelled task is not an Exception
        fail(f"a shard was lost: {error!r}")
    future.release()


def release(version: str) -> tuple[int, ...]:
    """The first two numbers of a version."""
    return tuple(int(number) for number in re.findall(r"\d+", version)[:2])


def check_versions(machine: str, python: str, dask: str) -> None:
    """Work travels as pickled bytecode, which crashes any other Python."""
    ours = platform.python_version()
    if release(python) != release(ours):
        fail(f"{machine} has Python {python}, and this machine has {ours}; the first two numbers have to agree")
    if release(dask) < OLDEST_DISTRIBUTED:
        fail(f"{machine} has distributed {dask}; it needs {'.'.join(map(str, OLDEST_DISTRIBUTED))} or later")


def check_workers(client: Client, workers: list[str], binary: str, engine: str) -> set[str]:
    """Gives those that answered. Their Python is checked first, with a request that carries no code."""
    assert client.scheduler
    request = {"op": "versions"}
    answers = client.sync(client.scheduler.broadcast, msg=request, workers=workers, on_error="ignore")
    for worker, found in answers.items():
        check_versions(f"the worker {worker}", found["host"]["python"], found["packages"]["distributed"])
    if answers:
        for worker, found in client.run(version, binary, workers=list(answers), on_error="ignore").items():
            if found != engine:
                fail(f"the worker {worker} has {found}, and this is {engine}")
    return set(answers)


def follow(client: Client, binary: str, engine: str) -> NoReturn:
    """Checks each new worker, reports the threads, and gives up on a scheduler that has gone quiet."""
    checked: set[str] = set()
    last_staffed = time.monotonic()
    while True:
        alarm = threading.Timer(SILENCE_SECONDS, fail, [f"the scheduler has not answered for {SILENCE_SECONDS} s"])
        alarm.start()
        try:
            threads = client.nthreads()
        except Exception as error:  # noqa: BLE001
            fail(f"the scheduler has gone: {error!r}")
        alarm.cancel()
        if new := list(threads.keys() - checked):
            checked |= check_workers(client, new, binary, engine)
        if threads.keys() & checked:
            last_staffed = time.monotonic()
            say(f"threads {sum(threads.values())}")
        elif time.monotonic() - last_staffed > NO_WORKER_SECONDS:
            fail(f"the scheduler has had no worker for {NO_WORKER_SECONDS} s")
        time.sleep(1)


def main() -> None:
    address, binary, engine, ca_file, cert, key = sys.argv[1:]
    given = {"tls_ca_file": ca_file, "tls_client_cert": cert, "tls_client_key": key}
    tls = {name: path for name, path in given.items() if path}
    check_versions("this machine", platform.python_version(), importlib.metadata.version("distributed"))
    try:
        client = Client(address, timeout=10, security=Security(require_encryption=True, **tls) if tls else None)
        assert client.scheduler
        found = client.sync(client.scheduler.versions)
    except Exception as error:  # noqa: BLE001
        fail(f"cannot reach the scheduler at {address}: {error}")
    check_versions("the scheduler", found["host"]["python"], found["packages"]["distributed"])
    threading.Thread(target=follow, args=(client, binary, engine), daemon=True).start()
    for line in sys.stdin:
        name, task = line.split()
        client.submit(work, binary, task, retries=RETRIES, pure=False).add_done_callback(partial(finish, name))
    os._exit(0)


if __name__ == "__main__":
    main()
