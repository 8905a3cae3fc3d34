"""Rooms: people who choose together evening after evening. The pages are in `service.web`."""
