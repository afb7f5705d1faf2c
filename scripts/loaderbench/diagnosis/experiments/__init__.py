"""What only `check` does in the user's process: it drives epochs, times them and tries changes."""
