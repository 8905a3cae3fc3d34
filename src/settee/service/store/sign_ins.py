"""Tokens of one-time sign-in links. The database holds only their digests."""

import secrets
import time

from settee.service.store.database import Database
from settee.service.store.journal import digest
from settee.service.store.schema import sign_ins

LIFETIME = 3600  # seconds


def issue(database: Database) -> str:
    token = secrets.token_urlsafe(16)
    with database.writing() as connection:
        connection.execute(sign_ins.delete().where(sign_ins.c.expires < time.time()))
        row = {"digest": digest(token), "expires": time.time() + LIFETIME}
        connection.execute(sign_ins.insert(), row)
    return token


def redeem(database: Database, token: str) -> bool:
    """Use up a token. Return whether it was valid."""
    is_valid = (sign_ins.c.digest == digest(token)) & (sign_ins.c.expires >= time.time())
    with database.writing() as connection:
        return connection.execute(sign_ins.delete().where(is_valid)).rowcount == 1
