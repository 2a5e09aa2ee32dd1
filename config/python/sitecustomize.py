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


def _redirect_imports(worktrees):
    # One repository may lie in another, so the innermost comes first.
    checkouts = sorted(worktrees, key=len, reverse=True)

    def moved(path):
        real = os.path.realpath(path)
        # A git hook may run a tool from an environment that lies in the checkout, and that needs its own packages.
        if any(_is_inside(real, one) for one in [*worktrees.values(), os.path.realpath(sys.prefix)]):
            return path
        return next((worktrees[one] + real[len(one) :] for one in checkouts if _is_inside(real, one)), path)

    sys.path[:] = [moved(path) for path in sys.path]
    # setuptools keeps a table of packages in a module of its own, and the editables library keeps one in its finder.
    modules = [module for name, module in sys.modules.items() if name.startswith("__editable__")]
    tables = [getattr(module, "MAPPING", {}) for module in modules]
    for table in tables + [getattr(finder, "_redirections", {}) for finder in sys.meta_path]:
        table.update({name: moved(path) for name, path in table.items()})
    for table in (getattr(module, "NAMESPACES", {}) for module in modules):
        table.update({name: [moved(path) for path in paths] for name, paths in table.items()})


def _worktrees_by_checkout():
    checkouts, worktree = os.environ.get("MUXCREW_CHECKOUTS"), os.environ.get("MUXCREW_WORKTREE")
    own = dict.fromkeys(checkouts.split(os.pathsep), worktree) if checkouts and worktree else {}
    # Each checkout is followed by its worktree.
    others = os.environ.get("MUXCREW_OTHER_WORKTREES", "").split(os.pathsep)
    return {**own, **dict(zip(others[::2], others[1::2]))}


def _load_hidden_module():
    """Runs the system's own sitecustomize, which this file hides."""
    others = [path for path in sys.path if os.path.realpath(path) != os.path.realpath(os.path.dirname(__file__))]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


_load_hidden_module()
_worktrees = _worktrees_by_checkout()
if _worktrees:
    _redirect_imports(_worktrees)
