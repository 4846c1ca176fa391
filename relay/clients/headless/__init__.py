"""One unattended turn of each client: how to start it, and how to read what it prints."""
