"""base/linux.c alone uses what only Linux or glibc has. sim, as a backend, stands apart."""

import re

from test_layers import LAYERS

LINUX_ONLY = re.compile(
    r"""["']/(proc|sys)\b|<(linux/\w+|malloc|link|endian|sched|sys/(prctl|epoll|\w+fd|inotify))\.h>"""
    r"|\b(prctl|mallopt|malloc_trim|dladdr1|dlinfo|dl_iterate_phdr|sched_[gs]etaffinity|syscall"
    r"|memfd_create|pidfd_\w+|epoll_\w+|eventfd|pipe2|accept4|dup3|close_range|ppoll|prlimit|gettid"
    r"|getrandom|renameat2|fallocate|mremap|execvpe|memrchr|mempcpy|strchrnul|sigtimedwait)\("
    r"|\b(SOCK_CLOEXEC|MSG_CMSG_CLOEXEC|O_TMPFILE|O_PATH|POLLRDHUP|_?SC_AVPHYS_PAGES|st_mtim)\b"
)


def test_one_file_has_the_linux_only_calls(source_folder):
    users = {
        str(path.relative_to(source_folder)): found[0]
        for folder in (*LAYERS.split(), "python")
        for path in (source_folder / folder).rglob("*")
        if path.suffix in (".c", ".h", ".cpp", ".py")
        and (found := LINUX_ONLY.search(path.read_text()))
    }
    assert users.pop("base/linux.c")
    assert users == {}
