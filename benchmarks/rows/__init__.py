"""Each module here lists its `ROWS`.

The peers' environment imports these modules too, so import Settee and the peers inside functions.
"""
