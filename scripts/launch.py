"""The `loaderbench` command, from a checkout."""

from loaderbench.cli import main

if __name__ == "__main__":
    main()
