"""Data to try Settee on: public downloads and simulators."""
