"""Trains the network of cnn.cpp through its library, with nothing but ctypes, and saves the weights.

    python3 train.py ./libtrainer.so cnn.safetensors

The images are stripes: classes 0 to 4 run across, every 2 to 6 rows, and classes 5 to 9 run down.
"""

import ctypes
import random
import sys

INT64, UINT8 = 4, 5
Shape = ctypes.c_int64 * 8


class Input(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("dtype", ctypes.c_int32), ("rank", ctypes.c_int32), ("shape", Shape))


class Output(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("capacity", ctypes.c_size_t),
        ("bytes", ctypes.c_size_t),
        ("dtype", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("shape", Shape),
    )


def stripes(label: int, offset: int) -> bytes:
    lit = [255 * ((line + offset) % (2 + label % 5) == 0) for line in range(28)]
    return bytes(lit[row if label < 5 else column] for row in range(28) for column in range(28))


def main(library_path: str, weights_path: str) -> None:
    library = ctypes.CDLL(library_path)
    error = ctypes.create_string_buffer(512)

    def call(function: str, *arguments: object) -> None:
        if getattr(library, f"trainer_{function}")(*arguments, error) != 0:
            sys.exit(error.value.decode())

    model, context = ctypes.c_void_p(), ctypes.c_void_p()
    call("open", None, ctypes.byref(model))  # no file: the weights start at random
    call("create_context", model, ctypes.byref(context))

    batch = 32
    generator = random.Random(1)
    loss = ctypes.c_float()
    for step in range(1, 41):
        labels = (ctypes.c_int64 * batch)(*(generator.randrange(10) for _ in range(batch)))
        pixels = ctypes.create_string_buffer(b"".join(stripes(label, generator.randrange(6)) for label in labels))
        call(
            "train_step",
            context,
            ctypes.byref(Input(ctypes.addressof(pixels), UINT8, 4, Shape(batch, 1, 28, 28))),
            ctypes.byref(Input(ctypes.addressof(labels), INT64, 1, Shape(batch))),
            ctypes.byref(Output(ctypes.addressof(loss), ctypes.sizeof(loss))),
        )
        if step % 10 == 0:
            print(f"step {step}: loss {loss.value:.3f}")

    call("save_weights", context, weights_path.encode())
    library.trainer_destroy_context(context)
    library.trainer_close(model)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
