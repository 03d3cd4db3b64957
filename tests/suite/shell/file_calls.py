"""Makes file calls of every kind in the current folder, and prints how each went."""

import errno
import fcntl
import multiprocessing
import os
import pty
import shutil
import socket
import stat
import subprocess
import threading


def attempt(call):
    try:
        result = call()
    except OSError as error:
        result = errno.errorcode[error.errno]
    print(call.__code__.co_firstlineno, result)


def write(path, text, flags=os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode=0o666, **more):
    with open(os.open(path, flags, mode, **more), "w") as file:
        return file.write(text)


def read(path):
    with open(path) as file:
        return file.read()


def mode(path):
    return stat.filemode(os.lstat(path).st_mode)


def through_a_fifo():
    os.mkfifo("fifo")
    writer = threading.Thread(target=write, args=("fifo", "piped"))
    writer.start()
    return read("fifo"), writer.join()


def through_a_socket_file():
    with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as client:
        server.bind("socket")
        server.listen()
        client.connect("socket")
        return mode("socket")[0]


def on_a_terminal():
    ours, theirs = pty.openpty()
    write(os.ttyname(theirs), "typed")
    return os.read(ours, 5)


os.umask(0o022)
for call in [
    lambda: write("a", "one"),
    lambda: write("a", "two", os.O_WRONLY | os.O_APPEND),
    lambda: (read("a"), mode("a")),
    lambda: write("a", "", os.O_WRONLY | os.O_CREAT | os.O_EXCL),
    lambda: write("missing/a", ""),
    lambda: write("absent", "", os.O_WRONLY),
    lambda: write("a/b", ""),
    lambda: write("a/", ""),
    lambda: write("n" * 300, ""),
    lambda: write("", ""),
    lambda: os.mkdir("d"),
    lambda: os.mkdir("d"),
    lambda: os.mkdir("d/e/"),
    lambda: os.mkdir("."),
    lambda: write("d", ""),
    lambda: write("d/../d/./e/f", "deep"),
    lambda: write("g", "by folder", dir_fd=os.open("d", os.O_RDONLY)),
    lambda: read("d/g"),
    lambda: (os.umask(0o077), write("private", ""), mode("private")),
    lambda: (os.umask(0), write("open", ""), os.mkdir("wide"), mode("open"), mode("wide")),
    lambda: os.umask(0o022),
    lambda: os.symlink("d/e", "link"),
    lambda: os.symlink("other", "link"),
    lambda: write("link/../h", "through"),
    lambda: read("d/h"),
    lambda: write("link", "", os.O_WRONLY | os.O_NOFOLLOW),
    lambda: (os.symlink("made", "dangling"), write("dangling", "x"), read("made")),
    lambda: (os.symlink("loop", "loop"), write("loop", "")),
    lambda: (os.link("a", "twin"), os.stat("a").st_nlink),
    lambda: os.link("d", "no"),
    lambda: os.rename("a", "d/a"),
    lambda: os.rename("absent", "b"),
    lambda: os.rename("d", "d/e/inside"),
    lambda: os.rename("d/a", "d/e"),
    lambda: os.rename("wide", "d"),
    lambda: (os.rename("d/", "moved/"), sorted(os.listdir("moved"))),
    lambda: os.rename("moved/a", "moved/g"),
    lambda: os.unlink("moved"),
    lambda: os.rmdir("moved"),
    lambda: os.rmdir("twin"),
    lambda: os.rmdir("wide/."),
    lambda: os.unlink("twin/"),
    lambda: os.unlink("absent"),
    lambda: (os.unlink("link"), os.rmdir("wide/")),
    lambda: (os.chmod("twin", 0o751), mode("moved/g")),
    lambda: (os.fchmod(os.open("made", os.O_RDONLY), 0o600), mode("made")),
    lambda: (os.utime("made", ns=(1, 2_000_000_003)), os.stat("made").st_mtime_ns),
    lambda: (os.utime("loop", (5, 6), follow_symlinks=False), os.lstat("loop").st_mtime),
    lambda: (os.utime(os.open("moved", os.O_RDONLY), (7, 8)), os.stat("moved").st_mtime),
    lambda: os.chown("made", -1, os.getgid()),
    lambda: (os.truncate("twin", 2), read("twin")),
    lambda: (os.setxattr("made", "user.a", b"1"), os.getxattr("made", "user.a")),
    lambda: (os.removexattr("made", "user.a"), os.listxattr("made")),
    lambda: (os.access("made", os.W_OK), os.access(".", os.W_OK), os.access("absent", os.W_OK)),
    lambda: os.get_blocking(os.open("made", os.O_RDWR)),
    lambda: fcntl.flock(os.open("made", os.O_RDONLY | os.O_CREAT), fcntl.LOCK_EX),
    lambda: (write(f"/dev/fd/{os.open('made', os.O_RDONLY)}", "again"), read("made")),
    lambda: (write("run", "#!/bin/sh\nexit 7", mode=0o755), subprocess.call("./run")),
    lambda: (shutil.copytree("moved", "copy"), shutil.rmtree("moved")),
    lambda: read("/proc/self/status").startswith("Name:\tpython"),
    lambda: subprocess.check_output(
        "echo ok > /dev/stdout; cat <(echo too)", shell=True, executable="bash"
    ),
    lambda: multiprocessing.Lock().acquire(),
    through_a_fifo,
    through_a_socket_file,
    on_a_terminal,
    lambda: sorted(os.listdir()),
]:
    attempt(call)
