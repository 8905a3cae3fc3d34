"""Request limits. Each limit is well above what a household or a nightly job sends."""

BODY_BYTES = 32 * 2**20  # a keyed request, or an uploaded export
FORM_BYTES = 256 * 2**10  # any other form
BATCH_ROWS = 100_000
GROUP_SIZE = 500
PLAYLIST_ITEMS = 50  # added at once
PICKS = 1_000
TABLE_CELLS = 1_000_000  # people x items, in /v1/decide
OFFSET = 10_000
GROUP_CELLS = 5_000_000  # members x the catalogue's items
ANY_CATALOGUE_GROUP = 12  # members that are allowed whatever that gives
EVENINGS = 1_000
PAST_CELLS = 20_000  # evenings x the items of the longest
MEMBER_PAST_CELLS = 2_000_000  # the same, times members
LIKED_ITEMS = 100  # in `like`
CONDITIONS = 100  # in `where`
ANSWER_SECONDS = 3  # of processor time
BODY_VALUES = 2_500_000  # numbers, strings, lists and objects in one JSON body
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
