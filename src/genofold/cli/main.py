"""`genofold COMMAND key=value ...`"""

import argparse
import os
import sys
from pathlib import Path

from genofold.cli import catalog
from genofold.errors import suggestion


def main() -> None:
    parser = argparse.ArgumentParser("genofold", add_help=False, allow_abbrev=False)
    parser.add_argument("--config-dir", "-cd", default=os.environ.get(catalog.USER_FOLDER))
    options, rest = parser.parse_known_args()
    if options.config_dir:
        if not Path(options.config_dir).expanduser().is_dir():
            sys.exit(f"error: the config folder {options.config_dir} does not exist")
        os.environ[catalog.USER_FOLDER] = options.config_dir
    command, *arguments = rest or ["--help"]
    if command in ("-h", "--help"):
        print(catalog.overview())
    elif command not in (known := catalog.commands()):
        hint = suggestion(command, known) or f"; choose from {', '.join(known)}"
        sys.exit(f"error: unknown command {command!r}{hint}")
    elif {"-h", "--help"} & set(arguments):
        print(catalog.manual(command))
    else:
        from genofold.cli.launch import launch

        launch(command, arguments)
