"""What the two ends of the socket in `sharing` agree on. Every job loads this, so it imports next to nothing."""

import os
import signal
import socket
import struct

ADDRESS_VARIABLE = "VIDGLOSS_SHARED_PROCESS"
SIGNALS = (signal.SIGINT, signal.SIGTERM)  # that a job may handle. Any other that ends its stand-in kills it
STREAMS = (0, 1, 2)


def is_own_user(peer: socket.socket) -> bool:
    """A socket without a file has no permissions, so each end checks the other."""
    credentials = struct.Struct("iII")  # process, user and group
    user = credentials.unpack(peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, credentials.size))[1]
    return bool(user == os.geteuid())
