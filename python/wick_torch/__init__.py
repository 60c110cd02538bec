"""Tensor comprehensions as functions on torch tensors, with autograd.

matmul = wick_torch.define("def f(float(M,K) A, float(K,N) B) -> (C) { C(m,n) +=! A(m,k) * B(k,n) }")
matmul(a, b).sum().backward()
"""

from .command import Error
from .operator import Operator, define

__all__ = ["Error", "Operator", "define"]
