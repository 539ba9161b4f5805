"""Starts a command with system calls denied, as in a container: without.py CALL,... COMMAND…"""

import errno
import os
import sys

import seccomp

calls = seccomp.SyscallFilter(seccomp.ALLOW)
for name in sys.argv[1].split(","):
    calls.add_rule(seccomp.ERRNO(errno.EPERM), name)
calls.load()
os.execvp(sys.argv[2], sys.argv[2:])
