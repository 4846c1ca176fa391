"""Speed and size, each as a ratio within one run. `python -m benchmarks` runs them all."""
