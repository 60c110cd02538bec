"""wick_torch against PyTorch's own ops and finite differences. $WICK names the command. It needs PyTorch."""

import importlib.util
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

if importlib.util.find_spec("torch") is None:
    sys.exit(77)

import torch

sys.path.append(str(Path(__file__).parents[2] / "python"))  # after an installed copy
import wick_torch

DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]


def normal(*shape, device="cpu"):
    return torch.randn(shape, dtype=torch.float64, device=device, requires_grad=True)


class Package(unittest.TestCase):
    def test_derivatives_of_two_orders_with_numbers_among_the_arguments(self):
        op = wick_torch.define(
            "def f(double(H) x, double(K) w, int s, double c) -> y { y(h) +=! tanh(c * x(s * h + k)) * w(k) }"
        )
        for device in DEVICES:
            x, w = normal(9, device=device), normal(3, device=device)
            for c in 0.5, 2.0:
                torch.testing.assert_close(op(x, w, 2, c), torch.tanh(c * x).unfold(0, 3, 2) @ w)
            self.assertTrue(torch.autograd.gradcheck(lambda x, w: op(x, w, 2, 0.5), (x, w)))
            self.assertTrue(torch.autograd.gradgradcheck(lambda x, w: op(x, w, 2, 0.5).sum(), (x, w)))

    def test_several_results_indices_and_strides(self):
        op = wick_torch.define(
            """def other(float(N) x) -> y { y(i) = x(i) }
               def f(double(E,D) t, int64(L) r) -> (rows, total, next) {
                 rows(l,d) = t(r(l),d)   total +=! t(e,d) * t(e,d)   next(l) = r(l) + 1 }""",
            "f",
        )
        for device in DEVICES:
            table, picks = normal(3, 4, device=device), torch.tensor([3, 0, 3], device=device)
            rows, total, following = op(table.T, picks)
            torch.testing.assert_close((rows, total, following), (table.T[picks], table.square().sum(), picks + 1))
            torch.testing.assert_close(torch.autograd.grad(total, table)[0], 2 * table)
            with self.assertRaisesRegex(wick_torch.Error, "out of range"):
                op(table.T, picks + 1)

    def test_tuning_keeps_the_result_and_builds_read_its_file(self):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "tuned.json")
            op = wick_torch.define("def f(float(M,K) a) -> d { d(i,j) +=! fabs(a(i,k) - a(j,k)) }", tuning=file)
            a = torch.randn(64, 32, requires_grad=True)
            op.tune(a, seconds=5, backward=True)
            torch.testing.assert_close(*(torch.autograd.grad(d.sum(), a) for d in (op(a), torch.cdist(a, a, p=1))))
            file.write_text("{")
            with self.assertWarnsRegex(UserWarning, "tuned.json: warning: this tuning file is ignored"):
                torch.testing.assert_close(op(a[:9]), torch.cdist(a[:9], a[:9], p=1))

    def test_faults_are_named(self):
        op = wick_torch.define("def f(float(N) x, float(N) y) -> z { z(i) = x(i) * y(i) }")
        with self.assertRaisesRegex(wick_torch.Error, r"(?s):1:25: sizes disagree.*\^"):
            op(torch.ones(2), torch.ones(3))
        with self.assertRaisesRegex(wick_torch.Error, "must be dense"):
            op(torch.ones(2).half(), torch.ones(2))
        with self.assertRaisesRegex(wick_torch.Error, "cpu, meta"):
            op(torch.ones(2), torch.ones(2, device="meta"))
        with self.assertRaisesRegex(TypeError, "list"):
            op([1.0], torch.ones(1))
        with mock.patch.dict("os.environ", WICK="no-such-command"), self.assertRaisesRegex(wick_torch.Error, "PATH"):
            op(torch.ones(2), torch.ones(2))


if __name__ == "__main__":
    unittest.main()
