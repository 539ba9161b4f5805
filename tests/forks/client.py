"""Asks for a fork that runs these arguments, passes signals on to it, and ends as the fork did."""

import marshal
import os
import signal
import socket
import sys

PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


def main() -> int:
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    connection.connect(os.environ["FORKS_SOCKET"])
    request = (sys.argv[1:], os.getcwd(), dict(os.environ))  # noqa: PTH109 (pathlib is slow to load)
    socket.send_fds(connection, [marshal.dumps(request)], [0, 1, 2])
    for each in PASSED_ON:
        signal.signal(each, lambda number, _: connection.send(bytes([number])))
    if not (answer := connection.recv(16)):
        print("The fork server ended before this program did.", file=sys.stderr)
        return 125
    status = int(answer)
    if status < 0:
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    return status


if __name__ == "__main__":
    sys.exit(main())
