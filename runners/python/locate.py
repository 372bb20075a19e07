"""Says where this interpreter and its pytest are. Runs outside the sandbox, on any Python 3."""

import importlib.util
import json
import os
import platform
import sys
import sysconfig

# pytest, and what some version of it imports.
NEEDED = "pytest _pytest pluggy iniconfig packaging pygments exceptiongroup tomli typing_extensions"


def package_folders() -> "list[str]":
    folders = []
    for name in NEEDED.split():
        spec = importlib.util.find_spec(name)
        if spec and spec.origin:
            folder = os.path.dirname(spec.origin)
            folders.append(os.path.dirname(folder) if spec.submodule_search_locations else folder)
    return list(dict.fromkeys(folders))


def pytest_version() -> "str | None":
    try:
        return str(importlib.import_module("pytest").__version__)
    except ImportError:
        return None


def main() -> None:
    libraries = [os.path.join(sys.base_prefix, name) for name in ("lib", "lib64")]
    libraries.append(sysconfig.get_path("stdlib"))
    found = {
        "version": platform.python_version(),
        "supported": sys.version_info >= (3, 10),
        "executable": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
        "libraries": [form for path in libraries for form in (os.path.realpath(path), path)],
        "pytestVersion": pytest_version(),
        "packages": package_folders(),
    }
    print(json.dumps(found))


if __name__ == "__main__":
    main()
