"""Where models run, and in what precision."""

import ctypes
import platform
import warnings

import torch

from vidgloss.errors import UserError
from vidgloss.settings.machine import job_was_given_a_gpu

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # glibc's options


def default_device() -> torch.device:
    """A job that was given a GPU never falls back on the CPU, where it might run for days."""
    if job_was_given_a_gpu() or torch.cuda.is_available():
        check_gpu(device := torch.device("cuda"))
        torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every shape, and ours change at every step
        return device
    _reuse_freed_memory()
    return torch.device("cpu")


def check_gpu(device: torch.device) -> None:
    """Run a kernel: a GPU that PyTorch calls available may still be too old for its build."""
    with warnings.catch_warnings(record=True) as warned:
        try:
            torch.ones(2, device=device).sum().item()
        except (RuntimeError, AssertionError) as error:  # the second from a build without CUDA
            causes = [str(cause).strip().partition("\n")[0] for cause in (error, *(each.message for each in warned))]
            raise UserError(
                f"PyTorch {torch.__version__} cannot use the GPU: {' '.join(causes)}\n"
                "Install a build of PyTorch that suits the GPU and its driver (the default one needs CUDA 13, which "
                "leaves out V100s). To use the CPU, set CUDA_VISIBLE_DEVICES to nothing, or add --resources gpu=0."
            ) from None


def _reuse_freed_memory() -> None:
    """glibc hands each large tensor back to the system, and the page faults then cost a tenth of a CPU's time."""
    if platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        set_option(M_MMAP_MAX, 0)
        set_option(M_TRIM_THRESHOLD, 2**30)


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    threads = torch.get_num_threads()
    return f"CPU, {threads} thread{'s' * (threads > 1)}"
