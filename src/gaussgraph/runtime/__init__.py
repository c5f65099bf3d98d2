"""How work runs: compilation, threads, memory and progress."""
