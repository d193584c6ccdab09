"""Fetches from Debian's archive through apt, which checks the signatures, but installs nothing."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .errors import Unavailable

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
SUITE = "trixie"
SHOWN_LINES = 15


def run(argv: Sequence[str | Path], folder: Path, purpose: str) -> str:
    """The output of a tool. If it fails, the error says for what PURPOSE, and how."""
    try:
        result = subprocess.run(argv, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT, text=True, errors="replace")
    except OSError as error:
        raise Unavailable(f"cannot {purpose}: {argv[0]}: {error.strerror}") from error
    if result.returncode != 0:
        raise Unavailable("\n".join([f"cannot {purpose}:",
                                     *result.stdout.splitlines()[-SHOWN_LINES:]]))
    return result.stdout


def _mirror(folder: Path) -> str:
    """$DEBIAN_MIRROR, or the one that the machine's apt has for Debian's main archive."""
    if os.environ.get("DEBIAN_MIRROR"):
        return os.environ["DEBIAN_MIRROR"]
    # Labels come from apt's lists. A container image often has none, and then the path must do.
    ways: list[tuple[list[str], str]] = [([], r"^Debian (\S+)$"),
                                         (["--no-release-info"], r" (\S+/debian/)$")]
    for options, pattern in ways:
        targets = run(["apt-get", "indextargets", *options, "--format", "$(LABEL) $(REPO_URI)"],
                      folder, "read apt's configuration")
        found = re.search(pattern, targets, re.MULTILINE)
        if found:
            return found[1]
    raise Unavailable("apt knows no mirror of Debian here: set DEBIAN_MIRROR to the URL of one")


class Archive:
    """A SUITE of Debian, with apt's lists and downloads in FOLDER, apart from the system's."""

    def __init__(self, folder: Path, suite: str = SUITE, with_sources: bool = False) -> None:
        if not KEYRING.is_file():
            raise Unavailable(f"{KEYRING} is missing: install debian-archive-keyring")
        self._folder, self._suite = folder, suite
        for part in ("lists/partial", "cache/archives/partial"):
            (folder / part).mkdir(parents=True)
        mirror = _mirror(folder)
        (folder / "sources.list").write_text("".join(
            f"{kind} [arch=amd64 signed-by={KEYRING}] {mirror} {each} main\n"
            for each in {suite, suite.removesuffix("-backports")}
            for kind in ["deb", *["deb-src"] * with_sources]))
        # The system's hooks would refresh its own caches from our lists.
        (folder / "apt.conf").write_text("#clear APT::Update::Post-Invoke;\n"
                                         "#clear APT::Update::Post-Invoke-Success;\n")
        self._apt("apt-get", "update", "--error-on=any",
                  purpose=f"read the index of Debian {suite}, which needs the network and "
                  "debian-archive-keyring 2023.3+deb12u2 or later")

    def _apt(self, program: str, *words: str, purpose: str) -> str:
        settings = {
            "Dir::Etc::sourcelist": self._folder / "sources.list", "Dir::Etc::sourceparts": "-",
            "Dir::Etc::preferences": "-", "Dir::Etc::preferencesparts": "-",
            "Dir::State::lists": self._folder / "lists", "Dir::State::status": "/dev/null",
            "Dir::Cache": self._folder / "cache", "Dir::Cache::pkgcache": "pkgcache.bin",
            "APT::Default-Release": self._suite, "APT::Architecture": "amd64",
            "Acquire::Languages": "none", "Acquire::Retries": 3,
        }
        options = [f"-o{name}={value}" for name, value in settings.items()]
        return run([program, "-q", "-c", self._folder / "apt.conf", *options, *words],
                   self._folder, purpose)

    def field(self, package: str, name: str) -> str:
        """Of the version that would be fetched."""
        listing = self._apt("apt-cache", "show", "--no-all-versions", package,
                            purpose=f"look up {package}")
        return listing.partition(f"\n{name}: ")[2].partition("\n")[0]

    def dependencies(self, package: str) -> list[str]:
        return [each.split()[0] for each in self.field(package, "Depends").split(",") if each]

    def unpack(self, packages: Sequence[str], target: Path) -> None:
        self._apt("apt-get", "download", *packages, purpose=f"download {', '.join(packages)}")
        self._unpack_all(self._folder, target)

    def unpack_with_dependencies(self, package: str, target: Path) -> None:
        self._apt("apt-get", "install", "--download-only", "--no-install-recommends", "--yes",
                  "-oDebug::NoLocking=1", package, purpose=f"download {package}")
        self._unpack_all(self._folder / "cache" / "archives", target)

    def _unpack_all(self, downloads: Path, target: Path) -> None:
        for package in downloads.glob("*.deb"):
            run(["dpkg-deb", "-x", package, target], self._folder, f"unpack {package.name}")
            package.unlink()

    def upstream_tarball(self, package: str) -> Path:
        self._apt("apt-get", "source", "--download-only", package,
                  purpose=f"download the source of {package}")
        return next(self._folder.glob(f"{package}_*.orig.tar.xz"))
