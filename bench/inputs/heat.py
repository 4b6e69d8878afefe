"""Heat on a ring of strips: halos, a residual, and now and then a transposition and a report."""

import sys

import numpy as np
from mpi4py import MPI


def main(steps: int) -> None:
    world = MPI.COMM_WORLD
    up, down = (world.rank + 1) % world.size, (world.rank - 1) % world.size
    strip = np.random.default_rng(world.rank).random((18, 2048))
    turned = np.empty_like(strip[1:-1])
    residual = np.zeros(1)
    for step in range(steps):
        MPI.Request.Waitall([
            world.Irecv(strip[0], down), world.Irecv(strip[-1], up),
            world.Isend(strip[-2], up), world.Isend(strip[1], down),
        ])
        change = 0.25 * (strip[:-2] + strip[2:] - 2 * strip[1:-1])
        strip[1:-1] += change
        world.Allreduce(np.abs(change).max(keepdims=True), residual, MPI.MAX)
        if step % 10 == 0:
            world.Alltoall(strip[1:-1], turned)
            world.gather({"step": step, "mean": strip.mean()})


if __name__ == "__main__":
    main(int(sys.argv[1]))
