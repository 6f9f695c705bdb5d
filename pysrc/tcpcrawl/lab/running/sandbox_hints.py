"""What to do about a system on which the sandbox does not start."""

import os
import shutil
from pathlib import Path

INSTALL = "run: sudo apt install bubblewrap (or: sudo dnf install bubblewrap)"
_APPARMOR = (
    "AppArmor forbids it, as Ubuntu does since 24.04. To allow it for bwrap alone, run: "
    "echo 'abi <abi/4.0>, profile bwrap {bwrap} flags=(unconfined) {{ userns, }}' | "
    "sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap"
)
_SYSCTL = "User namespaces are turned off. Run: sudo sysctl"
# A kernel setting, the value at which it forbids the sandbox, and what to do.
_SETTINGS = (
    ("kernel/apparmor_restrict_unprivileged_userns", "1", _APPARMOR),
    ("kernel/unprivileged_userns_clone", "0", f"{_SYSCTL} kernel.unprivileged_userns_clone=1"),
    ("user/max_user_namespaces", "0", f"{_SYSCTL} user.max_user_namespaces=10000"),
)
_CONTAINER = (
    "It needs user namespaces. In Docker, start the container with --security-opt "
    "seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined"
)


def hint_for(said: str, settings: Path = Path("/proc/sys")) -> str:
    """`said` is bwrap's own complaint, which seldom names the cause."""
    if "Unknown option" in said:
        return "It needs bubblewrap 0.8 or later, as in Debian 12 and Ubuntu 24.04"
    for name, forbidding, hint in _SETTINGS:
        if (settings / name).exists() and (settings / name).read_text().strip() == forbidding:
            return hint.format(bwrap=os.path.realpath(shutil.which("bwrap") or "/usr/bin/bwrap"))
    return _CONTAINER
