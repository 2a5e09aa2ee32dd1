"""Python loads this at its start in a job's worktree.

A project that was installed with `pip install -e` into a shared Python (pyenv, conda, the user's site) is imported from
the person's checkout. This points such imports at the worktree.
"""

import importlib.machinery
import importlib.util
import os
import sys


def _is_inside(path, folder):
    return (path + os.sep).startswith(folder + os.sep)


def _redirect_imports(checkouts, worktree):
    def moved(path):
        real = os.path.realpath(path)
        # A git hook may run a tool from an environment that lies in the checkout, and that needs its own packages.
        if _is_inside(real, worktree) or _is_inside(real, os.path.realpath(sys.prefix)):
            return path
        return next((worktree + real[len(one) :] for one in checkouts if _is_inside(real, one)), path)

    sys.path[:] = [moved(path) for path in sys.path]
    # setuptools keeps a table of packages in a module of its own, and the editables library keeps one in its finder.
    modules = [module for name, module in sys.modules.items() if name.startswith("__editable__")]
    tables = [getattr(module, "MAPPING", {}) for module in modules]
    for table in tables + [getattr(finder, "_redirections", {}) for finder in sys.meta_path]:
        table.update({name: moved(path) for name, path in table.items()})
    for table in (getattr(module, "NAMESPACES", {}) for module in modules):
        table.update({name: [moved(path) for path in paths] for name, paths in table.items()})


def _load_hidden_module():
    """Runs the system's own sitecustomize, which this file hides."""
    others = [path for path in sys.path if os.path.realpath(path) != os.path.realpath(os.path.dirname(__file__))]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


_load_hidden_module()
if os.environ.get("MUXCREW_CHECKOUTS") and os.environ.get("MUXCREW_WORKTREE"):
    _redirect_imports(os.environ["MUXCREW_CHECKOUTS"].split(os.pathsep), os.environ["MUXCREW_WORKTREE"])
