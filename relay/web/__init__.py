"""The dashboard: its pages, their JSON, and the door for other clients' events."""
