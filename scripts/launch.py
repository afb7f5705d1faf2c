"""The `loaderbench` command, from a checkout."""

from loaderbench.commands.main import main

if __name__ == "__main__":
    main()
