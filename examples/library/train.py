"""Trains the network of cnn.cpp through one library, saves the weights, and classifies through the other.

    python3 train.py libtrainer.so libcnn.so cnn.safetensors

The images are stripes: classes 0 to 4 run across, every 2 to 6 rows, and classes 5 to 9 run down.
"""

import ctypes
import random
import sys
from contextlib import closing

from binding import Model, input_of, output_to


def stripes(labels: list[int]) -> "ctypes.Array[ctypes.c_uint8]":
    pixels: list[int] = []
    for label in labels:
        offset = random.randrange(6)
        lit = [255 * ((line + offset) % (2 + label % 5) == 0) for line in range(28)]
        pixels += [lit[row if label < 5 else column] for row in range(28) for column in range(28)]
    return (ctypes.c_uint8 * len(pixels))(*pixels)


def train(library: str, weights: str) -> None:
    batch, loss = 32, (ctypes.c_float * 1)()
    with closing(Model(library, "trainer", None)) as model:  # no file: the weights start at random
        for step in range(1, 61):
            labels = (ctypes.c_int64 * batch)(*random.choices(range(10), k=batch))
            images = stripes(list(labels))
            model.call("train_step", input_of(images, batch, 1, 28, 28), input_of(labels, batch), output_to(loss))
            if step % 20 == 0:
                print(f"step {step}: loss {loss[0]:.3f}")
        model.call("save_weights", weights.encode())


def classify(library: str, weights: str) -> None:
    images, scores = stripes(list(range(10))), (ctypes.c_float * 100)()
    with closing(Model(library, "cnn", weights)) as model:
        model.call("predict", input_of(images, 10, 1, 28, 28), output_to(scores))
    rows = [scores[start : start + 10] for start in range(0, 100, 10)]
    print("classes", *(row.index(max(row)) for row in rows))


if __name__ == "__main__":
    random.seed(1)
    trainer, classifier, path = sys.argv[1:]
    train(trainer, path)
    classify(classifier, path)
