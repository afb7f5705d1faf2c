import os
import time

from loaderbench.loaders.tampering import loader_that


def hang_beside_a_daemon(batches):
    yield next(batches)
    if os.fork() == 0:
        os.setsid()
        if os.fork():
            os._exit(0)
    time.sleep(3600)


Loader = loader_that(hang_beside_a_daemon)
