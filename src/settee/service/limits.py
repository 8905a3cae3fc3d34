"""Request limits. Each limit is well above what a household or a nightly job sends."""

BODY_BYTES = 32 * 2**20  # a keyed request, or an uploaded export
FORM_BYTES = 256 * 2**10  # any other form
BATCH_ROWS = 100_000
GROUP_SIZE = 500
PLAYLIST_ITEMS = 50  # added at once
PICKS = 1_000
TABLE_CELLS = 1_000_000  # people x items, in /v1/decide
EVENINGS = 1_000
ID_LENGTH = 300
TEXT_LENGTH = 2_000
CATALOGUE_COLUMNS = 100

ROOMS = 10_000
ROOM_GUESTS = 50
ROOM_ENTRIES = 200
GUEST_VOTES = 20_000
NAME_LENGTH = 60

KEYED_RATE = 5_000  # requests a second: more than one worker can answer
GUEST_RATE = 50  # requests a second from one address without the key
BURST_SECONDS = 5  # a client that has been quiet may spend this long's allowance at once
