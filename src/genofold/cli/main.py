"""`genofold COMMAND key=value ...`"""

import sys

from genofold.cli import catalog


def main() -> None:
    command, *arguments = sys.argv[1:] or ["--help"]
    if command in ("-h", "--help"):
        print(catalog.overview())
    elif command not in (known := catalog.commands()):
        sys.exit(f"error: unknown command {command!r}; choose from {', '.join(known)}")
    elif {"-h", "--help"} & set(arguments):
        print(catalog.manual(command))
    else:
        from genofold.cli.launch import launch

        launch(command, arguments)
