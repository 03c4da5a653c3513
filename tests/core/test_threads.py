"""Settings that belong to the whole process come back as they were, whatever threads do."""

import sys
from concurrent.futures import ThreadPoolExecutor

import flint
from threadpoolctl import threadpool_info, threadpool_limits

import riskbounds
from riskbounds.core.processes import one_blas_thread


def test_bounds_from_four_threads_are_the_same_and_leave_the_precision_alone():
    def computed(dim):
        return riskbounds.bound("logistic", n="1e2:1e5", dim=dim).to_dict()

    dims, interval = [2, 3, 4, 5] * 2, sys.getswitchinterval()
    alone, before = list(map(computed, dims)), flint.ctx.prec
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(computed, dims)) == alone
    finally:
        sys.setswitchinterval(interval)
    assert flint.ctx.prec == before


def test_overlapping_limits_on_blas_end_with_the_last():
    def threads():
        return {library["num_threads"] for library in threadpool_info()}

    with threadpool_limits(2):
        before, first, second = threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() <= {1}
        second.__exit__(None, None, None)
        assert threads() == before
