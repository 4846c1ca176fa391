"""One small module for each coding client: its payloads, its settings and its command line."""
