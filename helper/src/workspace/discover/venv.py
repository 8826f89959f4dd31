# Makes .venv: the worktree's code first, then the packages that python3 has, so that it works with no network.
import glob, os, site, sys, venv
from importlib import metadata, util

programs, library = ("Scripts", "Lib") if os.name == "nt" else ("bin", "lib/*")
if not os.path.exists(".venv/pyvenv.cfg"):
    venv.create(".venv", symlinks=os.name != "nt", with_pip=not util.find_spec("pip"))
    packages = glob.glob(".venv/%s/site-packages" % library)[0]
    open(".venv/.gitignore", "w").write("*\n")
    # A folder named in a .pth file is searched, but its own .pth files, which may lead to another checkout, are not read.
    borrowed = [path for path in sys.path if path in site.getsitepackages() + [site.getusersitepackages()]]
    open(packages + "/~borrowed.pth", "w", encoding="utf-8").write("\n".join(borrowed))
    # python3's own pytest and the like would start python3, and so import from wherever it installed the project.
    for entry in (entry for package in metadata.distributions(path=borrowed) for entry in package.entry_points):
        path = ".venv/%s/%s" % (programs, entry.name)
        if entry.group == "console_scripts" and not os.path.exists(path):
            load = "EntryPoint(%r, %r, '').load()" % (entry.name, entry.value)
            lines = ["#!/bin/sh", '"exec" "${0%/*}/python" "$0" "$@"', "from importlib.metadata import EntryPoint"]
            open(path, "w", newline="\n").write("\n".join(lines + ["if __name__ == '__main__': raise SystemExit(%s())\n" % load]))
            os.chmod(path, 0o755)
own = glob.glob(".venv/%s/site-packages" % library)[0] + "/worktree.pth"
# A plain line would come after the installed packages, among which may be a released version of this one.
first = "[path.endswith('site-packages') for path in sys.path].index(True)"
open(own, "a").write("import sys; sys.path.insert(%s, %a)\n" % (first, os.path.abspath(sys.argv[1])))
